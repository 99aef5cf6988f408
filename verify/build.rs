//! Makes sure that there is a Z3 to load at run time: the system's, or else the library from its makers' Python wheel.
//! The wheel goes into the user's data folder, so that it outlives the build folder and serves every profile and clone.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::error::Error;
use std::path::PathBuf;
use std::process::{self, Command};
use std::{env, fs};

include!("src/solver/system_names.rs");

const WHEEL_VERSION: &str = "5.1.0.0";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_VENDORED_Z3").is_some() {
        return Ok(());
    }
    // `z3-sys` names these libraries to the linker. Nothing is taken from them, so empty archives do.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let has_cxx = |found: process::Output| found.stdout.starts_with(b"/");
    let has_cxx = Command::new("cc").arg("-print-file-name=libstdc++.so").output().is_ok_and(has_cxx);
    // Other crates may need the real C++ library, so it is never hidden.
    for archive in ["libz3.a"].into_iter().chain((!has_cxx).then_some("libstdc++.a")) {
        fs::write(out.join(archive), "!<arch>\n")?;
    }
    println!("cargo::rustc-link-search=native={}", out.display());

    if env::var_os("DOCS_RS").is_none() && !system_has_z3() {
        match fetch() {
            Ok(library) => println!("cargo::rustc-env=PASSPROOF_FETCHED_Z3={}", library.display()),
            Err(error) => println!("cargo::warning=Z3 could not be fetched with pip ({error}); install it to prove"),
        }
    }
    Ok(())
}

#[expect(unsafe_code, reason = "loading runs Z3's initializers, which only set up its own state")]
fn system_has_z3() -> bool {
    SYSTEM_NAMES.iter().any(|name| unsafe { libloading::Library::new(*name) }.is_ok())
}

fn fetch() -> Result<PathBuf, Box<dyn Error>> {
    let folder = dirs::data_local_dir().ok_or("there is no home folder")?.join("passproof");
    let name = format!("{DLL_PREFIX}z3{DLL_SUFFIX}");
    let library = folder.join(format!("{WHEEL_VERSION}-{name}"));
    if library.exists() {
        return Ok(library);
    }
    let staging = folder.join(format!("staging-{}", process::id()));
    let pip = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--target"])
        .arg(&staging)
        .arg(format!("z3-solver=={WHEEL_VERSION}"))
        .output()?;
    if !pip.status.success() {
        return Err(String::from_utf8_lossy(&pip.stderr).lines().last().unwrap_or_default().into());
    }
    fs::rename(staging.join("z3/lib").join(name), &library)?;
    fs::remove_dir_all(staging)?;
    Ok(library)
}
