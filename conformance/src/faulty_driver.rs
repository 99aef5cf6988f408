//! As a shared library, this crate is a Vulkan driver: lavapipe, with the [planted](crate::planted) rewrite that
//! `PASSPROOF_PLANTED` names made to each shader first. The rewrite `killed` instead kills the process at its third shader.
//!
//! The loader calls these functions as Vulkan's driver interface lays down, and each passes its arguments on unchanged.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, OnceLock};

use ash::vk;
use libloading::Library;

use crate::{lavapipe, planted};

pub const VARIABLE: &str = "PASSPROOF_PLANTED";
pub const KILLED: &str = "killed";

static REAL: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new(lavapipe::library()) }.expect("lavapipe loads"));
static DEVICE_LOOKUP: OnceLock<vk::PFN_vkGetDeviceProcAddr> = OnceLock::new();

type Function = unsafe extern "system" fn();

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
    unsafe { REAL.get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion").expect("it is a driver")(version) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(instance: vk::Instance, name: *const c_char) -> Option<Function> {
    unsafe {
        let real = REAL.get::<vk::PFN_vkGetInstanceProcAddr>(b"vk_icdGetInstanceProcAddr").ok()?(instance, name)?;
        if CStr::from_ptr(name) != c"vkGetDeviceProcAddr" {
            return Some(real);
        }
        DEVICE_LOOKUP.get_or_init(|| transmute::<Function, vk::PFN_vkGetDeviceProcAddr>(real));
        Some(transmute::<vk::PFN_vkGetDeviceProcAddr, Function>(device_function))
    }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> Option<Function> {
    unsafe {
        if CStr::from_ptr(name) == c"vkCreateShaderModule" {
            return Some(transmute::<vk::PFN_vkCreateShaderModule, Function>(create_shader));
        }
        DEVICE_LOOKUP.get()?(device, name)
    }
}

unsafe extern "system" fn create_shader(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    static SHADERS: AtomicU32 = AtomicU32::new(0);
    let name = std::env::var(VARIABLE).unwrap_or_default();
    if name == KILLED && SHADERS.fetch_add(1, Ordering::Relaxed) == 2 {
        _ = signal_hook::low_level::raise(signal_hook::consts::SIGKILL);
    }
    unsafe {
        let code = std::slice::from_raw_parts((*info).p_code.cast::<u8>(), (*info).code_size);
        let code = planted::plant(&name, code).unwrap_or_else(|| code.to_vec());
        let words = Vec::from_iter(code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        let Some(real) = DEVICE_LOOKUP.get().and_then(|lookup| lookup(device, c"vkCreateShaderModule".as_ptr())) else {
            return vk::Result::ERROR_UNKNOWN;
        };
        transmute::<Function, vk::PFN_vkCreateShaderModule>(real)(device, &(*info).code(&words), allocator, module)
    }
}
