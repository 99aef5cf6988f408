//! Global variables.

use crate::op::named_enum;
use crate::{AddrSpace, Align, List, Note, Symbol, Type, Value};

named_enum! {
    /// SPIR-V's functions and variables are `Internal`; its linkage attributes stay decorations.
    Linkage {
        External "external", Internal "internal", Private "private", AvailableExternally "available_externally",
        LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr", Common "common",
        Appending "appending", ExternWeak "extern_weak",
    }
}

impl Linkage {
    /// Whether nothing outside the module can name it.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Whether the linker may pick another definition, which behaves differently.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }
}

/// A global variable. As an operand it stands for its address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GlobalData {
    pub name: Symbol,
    /// The type of the contents.
    pub ty: Type,
    /// The type of the address. With typed pointers it must point to `ty`.
    pub pointer: Type,
    pub space: AddrSpace,
    pub init: Option<Value>,
    pub constant: bool,
    /// The contents may have changed before the program starts.
    pub externally_initialized: bool,
    pub linkage: Linkage,
    pub align: Option<Align>,
    pub notes: List<Note>,
    /// No longer part of the module. The record stays, so that other handles keep their meaning.
    pub removed: bool,
}
