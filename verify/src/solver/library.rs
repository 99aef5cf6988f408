//! Loads Z3 when it is first needed.
//!
//! Linking it in the usual way adds more than a millisecond to every start, a third of a small `check`, although few
//! runs reach the solver; and the program would not start at all without it. So the C functions that our use of the
//! `z3` crate needs are defined here, and pass the call on. One that is missing from the list is a link error.
#![expect(unsafe_code, reason = "each function is called with the signature that z3_api.h gives it")]

use std::env;
use std::ffi::{OsString, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

include!("system_names.rs");

const MISSING: &str =
    "Z3 was not found: install it (libz3-4 on Debian), or set PASSPROOF_Z3 to the path of its library";

static API: LazyLock<Result<Api, String>> = LazyLock::new(|| {
    let open = |name: OsString| unsafe { Library::new(name).and_then(|library| Api::bind(library)) };
    if let Some(chosen) = env::var_os("PASSPROOF_Z3") {
        return open(chosen.clone()).map_err(|error| format!("PASSPROOF_Z3={}: {error}", chosen.display()));
    }
    let mut names = option_env!("PASSPROOF_FETCHED_Z3").into_iter().chain(SYSTEM_NAMES.iter().copied());
    names.find_map(|name| open(name.into()).ok()).ok_or_else(|| MISSING.to_owned())
});

/// Must have succeeded before anything of the `z3` crate is used.
pub(super) fn load() -> Result<(), String> {
    API.as_ref().map(drop).map_err(Clone::clone)
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case)]
        struct Api {
            $($name: unsafe extern "C" fn($($ty),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            unsafe fn bind(library: Library) -> Result<Api, libloading::Error> {
                Ok(Api { $($name: unsafe { *library.get(stringify!($name))? },)* _library: library })
            }
        }

        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) $(-> $result)? {
            unsafe { (API.as_ref().expect("`load` has succeeded").$name)($($argument),*) }
        })*
    };
}

/// Any of Z3's opaque pointers.
type Handle = *mut c_void;
type Text = *const c_char;

forward! {
    fn Z3_get_full_version() -> Text;
    fn Z3_global_param_set(name: Text, value: Text);
    fn Z3_mk_config() -> Handle;
    fn Z3_del_config(config: Handle);
    fn Z3_mk_context_rc(config: Handle) -> Handle;
    fn Z3_del_context(context: Handle);
    fn Z3_set_error_handler(context: Handle, handler: Handle);
    fn Z3_inc_ref(context: Handle, ast: Handle);
    fn Z3_dec_ref(context: Handle, ast: Handle);
    fn Z3_mk_int_symbol(context: Handle, number: c_int) -> Handle;
    fn Z3_mk_string_symbol(context: Handle, name: Text) -> Handle;
    fn Z3_ast_to_string(context: Handle, ast: Handle) -> Text;
    fn Z3_ast_vector_dec_ref(context: Handle, vector: Handle);
    fn Z3_ast_vector_get(context: Handle, vector: Handle, index: c_uint) -> Handle;
    fn Z3_ast_vector_inc_ref(context: Handle, vector: Handle);
    fn Z3_ast_vector_size(context: Handle, vector: Handle) -> c_uint;
    fn Z3_get_ast_id(context: Handle, ast: Handle) -> c_uint;
    fn Z3_get_bool_value(context: Handle, ast: Handle) -> c_int;
    fn Z3_get_sort(context: Handle, ast: Handle) -> Handle;
    fn Z3_get_sort_kind(context: Handle, sort: Handle) -> c_uint;
    fn Z3_mk_bool_sort(context: Handle) -> Handle;
    fn Z3_mk_bv_sort(context: Handle, size: c_uint) -> Handle;
    fn Z3_mk_const(context: Handle, symbol: Handle, sort: Handle) -> Handle;
    fn Z3_mk_params(context: Handle) -> Handle;
    fn Z3_mk_solver(context: Handle) -> Handle;
    fn Z3_mk_solver_from_tactic(context: Handle, tactic: Handle) -> Handle;
    fn Z3_mk_tactic(context: Handle, name: Text) -> Handle;
    fn Z3_model_dec_ref(context: Handle, model: Handle);
    fn Z3_model_eval(context: Handle, model: Handle, ast: Handle, complete: bool, result: *mut Handle) -> bool;
    fn Z3_model_inc_ref(context: Handle, model: Handle);
    fn Z3_params_dec_ref(context: Handle, params: Handle);
    fn Z3_params_inc_ref(context: Handle, params: Handle);
    fn Z3_params_set_uint(context: Handle, params: Handle, symbol: Handle, value: c_uint);
    fn Z3_solver_check(context: Handle, solver: Handle) -> c_int;
    fn Z3_solver_dec_ref(context: Handle, solver: Handle);
    fn Z3_solver_from_string(context: Handle, solver: Handle, script: Text);
    fn Z3_solver_get_assertions(context: Handle, solver: Handle) -> Handle;
    fn Z3_solver_get_model(context: Handle, solver: Handle) -> Handle;
    fn Z3_solver_get_reason_unknown(context: Handle, solver: Handle) -> Text;
    fn Z3_solver_inc_ref(context: Handle, solver: Handle);
    fn Z3_solver_set_params(context: Handle, solver: Handle, params: Handle);
    fn Z3_sort_to_ast(context: Handle, sort: Handle) -> Handle;
    fn Z3_tactic_and_then(context: Handle, tactic: Handle, second: Handle) -> Handle;
    fn Z3_tactic_dec_ref(context: Handle, tactic: Handle);
    fn Z3_tactic_inc_ref(context: Handle, tactic: Handle);
}
