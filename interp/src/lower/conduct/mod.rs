//! What a function does to memory and to its caller: as its attributes state it, and as its body shows it.

mod infer;
mod initializes;
mod sources;

use std::borrow::Cow;

use passproof_ir::{Access, Attribute, Dialect, List, MemoryEffects, Module, Note, Place};
use smallvec::SmallVec;

pub(super) use self::infer::{Inference, Inferred, is_constant};
pub(super) use self::initializes::{initialized_ranges, initializes};
pub(super) use self::sources::Sources;
use crate::program::{Captures, Promises};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PointerUse {
    pub access: Access,
    pub captures: Captures,
}

impl PointerUse {
    pub const ANY: PointerUse = PointerUse { access: Access::all(), captures: Captures::all() };
    pub const EXPOSED: PointerUse = PointerUse { access: Access::empty(), captures: Captures::PROVENANCE };
    pub const NONE: PointerUse = PointerUse { access: Access::empty(), captures: Captures::empty() };
}

#[derive(Clone, Debug)]
pub(super) struct Conduct {
    pub memory: MemoryEffects,
    pub promises: Promises,
    pub params: SmallVec<[PointerUse; 8]>,
}

pub(super) const fn everywhere(access: Access) -> MemoryEffects {
    MemoryEffects { arguments: access, inaccessible: access, other: access }
}

const PROMISES: [(&str, Promises); 7] = [
    ("willreturn", Promises::WILL_RETURN),
    ("nounwind", Promises::NO_UNWIND),
    ("nofree", Promises::NO_FREE),
    ("nosync", Promises::NO_SYNC),
    ("nocallback", Promises::NO_CALLBACK),
    ("norecurse", Promises::NO_RECURSE),
    ("speculatable", Promises::SPECULATABLE),
];

/// An attribute's name without quotes, and what follows it in parentheses or after `=`.
pub(super) fn spelling(module: &Module, attribute: Attribute) -> (&str, &str) {
    let name = match attribute {
        Attribute::Other(text) | Attribute::OtherTyped(text, _) => {
            let (text, is_string) = (&module.symbols[text], module.symbols[text].starts_with('"'));
            let (name, rest) =
                text.split_once(if is_string { &['='][..] } else { &['=', '('][..] }).unwrap_or((text, ""));
            return (
                name.trim_matches('"'),
                if is_string { rest.trim_matches('"') } else { rest.strip_suffix(')').unwrap_or(rest) },
            );
        }
        Attribute::NoUndef => "noundef",
        Attribute::NonNull => "nonnull",
        Attribute::Align(_) => "align",
        Attribute::Dereferenceable(_) => "dereferenceable",
        Attribute::DereferenceableOrNull(_) => "dereferenceable_or_null",
        Attribute::Range => "range",
        Attribute::NoFpClass(_) => "nofpclass",
        Attribute::NoAlias => "noalias",
        Attribute::Returned => "returned",
        Attribute::ByVal(_) => "byval",
        Attribute::ReadNone => "readnone",
        Attribute::ReadOnly => "readonly",
        Attribute::WriteOnly => "writeonly",
        Attribute::Memory(_) => "memory",
        Attribute::NoReturn => "noreturn",
        Attribute::WillReturn => "willreturn",
        Attribute::Convergent => "convergent",
    };
    (name, "")
}

/// The arguments of the attribute of this name, if `notes` give it to `place`.
pub(super) fn attribute<'m>(module: &'m Module, notes: List<Note>, place: Place, wanted: &str) -> Option<&'m str> {
    module
        .notes
        .attributes(notes, place)
        .map(|(it, _)| spelling(module, it))
        .find(|(name, _)| *name == wanted)
        .map(|(_, rest)| rest)
}

fn captures(arguments: &str) -> Captures {
    let (anywhere, returned) =
        arguments.split_once("ret:").map_or((arguments, None), |(first, second)| (first, Some(second)));
    let component = |word: &str| match word.trim() {
        "" | "none" => Captures::empty(),
        "address_is_null" => Captures::IS_NULL,
        "address" => Captures::ADDRESS,
        "read_provenance" => Captures::READING,
        "provenance" => Captures::PROVENANCE,
        _ => Captures::ADDRESS | Captures::PROVENANCE,
    };
    let bits = |list: &str| list.split(',').map(component).collect::<Captures>().bits();
    Captures::from_bits_retain(bits(anywhere) | (bits(anywhere) | returned.map_or(0, bits)) << 4)
}

impl Conduct {
    /// Whether the attribute is one that a conduct stands for.
    pub fn covers(place: Place, name: &str) -> bool {
        matches!(name, "readnone" | "readonly" | "writeonly" | "captures" | "nocapture")
            || place == Place::Function
                && (name.contains("mem") && !name.starts_with("amdgpu")
                    || name == "noreturn"
                    || PROMISES.iter().any(|(it, _)| *it == name))
    }

    /// What all the attributes in `lists` together state of a function with this many parameters.
    pub fn stated(module: &Module, lists: &[List<Note>], params: usize) -> Conduct {
        let mut conduct = Conduct {
            memory: everywhere(Access::all()),
            promises: Promises::empty(),
            params: SmallVec::from_elem(PointerUse::ANY, params),
        };
        let (mut must_progress, mut is_convergent) = (false, false);
        for &note in lists.iter().flat_map(|&notes| &module.notes[notes]) {
            let passproof_ir::NoteKind::Attribute(place, attribute) = module.notes[note].kind else { continue };
            let (name, arguments) = spelling(module, attribute);
            let access = match name {
                "readnone" => Access::empty(),
                "readonly" => Access::READ,
                "writeonly" => Access::WRITE,
                _ => Access::all(),
            };
            if let Place::Param(index) = place {
                let Some(param) = conduct.params.get_mut(index as usize) else { continue };
                param.access &= access;
                param.captures &= match name {
                    "nocapture" => Captures::empty(),
                    "captures" => captures(arguments),
                    _ => Captures::all(),
                };
            } else if place == Place::Function {
                let (all, none) = (Access::all(), Access::empty());
                let limit = match (attribute, name) {
                    (Attribute::Memory(limit), _) => limit,
                    (_, "argmemonly") => MemoryEffects { arguments: all, ..everywhere(none) },
                    (_, "inaccessiblememonly") => MemoryEffects { inaccessible: all, ..everywhere(none) },
                    (_, "inaccessiblemem_or_argmemonly") => MemoryEffects { other: none, ..everywhere(all) },
                    _ => everywhere(access),
                };
                let MemoryEffects { arguments, inaccessible, other } = &mut conduct.memory;
                (*arguments, *inaccessible, *other) =
                    (*arguments & limit.arguments, *inaccessible & limit.inaccessible, *other & limit.other);
                conduct.promises |=
                    PROMISES.iter().filter(|(it, _)| *it == name).map(|&(_, promise)| promise).collect();
                conduct.promises |= if name == "noreturn" { Promises::NO_RETURN } else { Promises::empty() };
                (must_progress, is_convergent) =
                    (must_progress || name == "mustprogress", is_convergent || name == "convergent");
            }
        }
        // What follows from the rest, so that two spellings of one meaning compare equal.
        let all = conduct.all_memory();
        if !all.contains(Access::WRITE) {
            conduct.promises |= Promises::NO_FREE;
            // LLVM 3.7 took every function that only reads to return.
            if must_progress || module.dialect == Dialect::Dxc {
                conduct.promises |= Promises::WILL_RETURN;
            }
        }
        if all.is_empty() && !is_convergent {
            conduct.promises |= Promises::NO_SYNC;
        }
        let arguments = conduct.memory.arguments;
        for param in &mut conduct.params {
            param.access &= arguments;
            if !all.contains(Access::WRITE) && conduct.promises.contains(Promises::NO_UNWIND | Promises::WILL_RETURN) {
                param.captures &= Captures::RETURNED;
            }
        }
        conduct
    }

    pub fn all_memory(&self) -> Access {
        self.memory.arguments | self.memory.inaccessible | self.memory.other
    }

    /// What this conduct rules out and `other` does not.
    pub fn promises_beyond(&self, other: &Conduct) -> Vec<Cow<'static, str>> {
        let params = self.params.iter().zip(&other.params).enumerate();
        let params = params.flat_map(|(index, (ours, &theirs))| ours.promises_beyond(theirs, index));
        self.function_promises_beyond(other).map(Cow::Borrowed).chain(params).collect()
    }

    /// What this conduct rules out and `other` does not, leaving the parameters aside. Each has one wording.
    pub fn function_promises_beyond(&self, other: &Conduct) -> impl Iterator<Item = &'static str> + use<> {
        let locations = [
            (
                self.memory.arguments,
                other.memory.arguments,
                ["no reads through arguments", "no writes through arguments"],
            ),
            (
                self.memory.inaccessible,
                other.memory.inaccessible,
                ["no reads of hidden state", "no writes to hidden state"],
            ),
            (self.memory.other, other.memory.other, ["no reads of global memory", "no writes to global memory"]),
        ];
        let memory = locations.into_iter().flat_map(|(ours, theirs, texts)| {
            [Access::READ, Access::WRITE]
                .into_iter()
                .zip(texts)
                .filter(move |&(access, _)| (theirs - ours).contains(access))
        });
        let promises = self.promises - other.promises;
        let named = PROMISES.into_iter().filter(move |&(_, promise)| promises.contains(promise));
        memory.map(|(_, text)| text).chain(named.map(|(name, _)| name))
    }
}

impl PointerUse {
    /// What this rules out of parameter `index` and `other` does not.
    pub fn promises_beyond(self, other: PointerUse, index: usize) -> impl Iterator<Item = Cow<'static, str>> {
        let (access, captures) = (other.access - self.access, other.captures - self.captures);
        let parts = [
            (access.contains(Access::READ), "is not read through"),
            (access.contains(Access::WRITE), "is not written through"),
            (captures.contains(Captures::IS_NULL), "is not compared with null"),
            (captures.intersects(Captures::ADDRESS - Captures::IS_NULL), "does not give away its address"),
            (captures.contains(Captures::READING), "is not kept"),
            (captures.intersects(Captures::PROVENANCE - Captures::READING), "is not kept for writing"),
            (captures.intersects(Captures::RETURNED), "is not returned"),
        ];
        parts.into_iter().filter(|&(holds, _)| holds).map(move |(_, text)| format!("parameter {index} {text}").into())
    }
}
