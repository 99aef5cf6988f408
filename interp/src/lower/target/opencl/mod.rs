//! OpenCL's built-in functions, in each of their spellings: OpenCL C's mangled names, the instructions of OpenCL.std, the
//! `__spirv_*` calls that stand for SPIR-V in LLVM IR, and the same functions in AMD's and NVIDIA's device libraries.

mod atomics;
mod conversions;
mod floats;
mod groups;
mod integers;
mod mangling;
mod spirv_calls;
mod vectors;
mod work_items;

use self::mangling::Name;
use super::call::{Call, Decoded, Refusal, listed};
use crate::lower::Lowering;
use crate::program::Span;

/// Whether this is the mangled name of one of OpenCL's functions of numbers.
pub(crate) fn is_built_in(symbol: &str) -> bool {
    Name::demangled(symbol).is_some_and(|name| floats::is_listed(name.word))
}

impl Lowering<'_> {
    pub(super) fn library_call(&mut self, symbol: &str, call: &Call) -> Decoded<Span> {
        if let Some(word) = symbol.strip_prefix("__ockl_") {
            return self.work_item_function(word, call);
        }
        if let Some(word) = symbol.strip_prefix("__ocml_") {
            return self.opencl_float(listed(word.rsplit_once("_f"))?.0, call);
        }
        if let Some(word) = symbol.strip_prefix("__nv_") {
            return self
                .opencl_float(if floats::is_listed(word) { word } else { listed(word.strip_suffix('f'))? }, call);
        }
        let unmangled = || symbol.starts_with("__spirv_").then_some(Name { word: symbol, signed: false });
        let name = listed(Name::demangled(symbol).or_else(unmangled))?;
        match name.word.strip_prefix("__spirv_") {
            Some(word) => self.spirv_call(word, call),
            None => self.opencl_function(name, call),
        }
    }

    /// An instruction of OpenCL.std, by its name in the grammar.
    pub(in crate::lower) fn opencl_instruction(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        let name = match word.split_once('_') {
            Some((sign @ ("s" | "u"), word)) => Name { word, signed: sign == "s" },
            Some((word, "common")) => Name { word, signed: false },
            _ => Name { word: if word == "fclamp" { "clamp" } else { word }, signed: false },
        };
        self.opencl_function(name, call)
    }

    fn opencl_function(&mut self, name: Name, call: &Call) -> Decoded<Span> {
        let (word, begins) =
            (name.word, |prefixes: &[&str]| prefixes.iter().any(|prefix| name.word.starts_with(prefix)));
        match word {
            "barrier" | "work_group_barrier" | "sub_group_barrier" => self.opencl_barrier(word, call),
            "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => {
                self.opencl_fence(word, call)
            }
            "prefetch" => Ok(Span::default()),
            "select" | "bitselect" | "shuffle" | "shuffle2" | "any" | "all" => self.opencl_choice(word, call),
            _ if begins(&["get_"]) => self.work_item_function(word, call),
            _ if begins(&["sub_group_", "work_group_"]) => self.opencl_group(name, call),
            _ if begins(&["atomic_", "atom_"]) => self.opencl_atomic(name, call),
            _ if begins(&["vload", "vstore"]) => self.opencl_vector_access(word, call),
            _ if begins(&["convert_"]) => self.opencl_conversion(name, call),
            _ if call.ints::<1>().is_ok() => self.opencl_integer(name, call),
            _ if call.floats::<1>().is_ok() => self.opencl_float(word, call),
            _ => Err(Refusal::NotListed),
        }
    }
}
