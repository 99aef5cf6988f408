//! Attributes, metadata and decorations that promise something which the lowering does not check. AFTER may keep or
//! drop them, but one that it adds could make it undefined in a way that no proof would see.

use std::collections::BTreeSet;

use passproof_interp::Entry;
use passproof_ir::{Attribute, Flags, Func, List, Module, Note, NoteKind, Op, Place};
use spirv::Decoration;

use crate::calls::{callee, reached};

/// Attributes that only guide code generation.
const HARMLESS_ATTRIBUTES: &[&str] = &[
    "alwaysinline",
    "cold",
    "hot",
    "immarg",
    "inlinehint",
    "minsize",
    "noduplicate",
    "noinline",
    "nomerge",
    "optnone",
    "optsize",
    "ssp",
    "sspreq",
    "sspstrong",
    "uwtable",
];

/// Metadata that the lowering models, or that says nothing about behaviour.
const HARMLESS_METADATA: &[&str] = &[
    "align",
    "annotation",
    "dbg",
    "dereferenceable",
    "dereferenceable_or_null",
    "dx.precise",
    "fpmath",
    "nofpclass",
    "nonnull",
    "nontemporal",
    "noundef",
    "prof",
    "range",
    "srcloc",
    "unpredictable",
    "DIAssignID",
];

/// Decorations that restrict how memory is used, or change what an input or a float operation means.
const BINDING_DECORATIONS: &[Decoration] = &[
    Decoration::RelaxedPrecision,
    Decoration::Restrict,
    Decoration::RestrictPointer,
    Decoration::NonWritable,
    Decoration::NonReadable,
    Decoration::Constant,
    Decoration::Uniform,
    Decoration::UniformId,
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::FPRoundingMode,
    Decoration::Alignment,
    Decoration::MaxByteOffset,
];

/// The first such promise that `after` makes and `before` does not.
pub fn added(before: (&Module, Entry), after: (&Module, Entry)) -> Option<String> {
    let new = promises(after);
    if new.is_empty() { None } else { new.difference(&promises(before)).next().cloned() }
}

fn promises((module, entry): (&Module, Entry)) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let entry = match entry {
        Entry::Function(func) => func,
        Entry::Shader(index) => {
            let point = &module.shader.entry_points[index];
            found.insert(format!("stage {}", point.stage));
            for mode in &point.modes {
                let literals: Vec<_> = mode.operands.iter().filter_map(|operand| operand.literal()).collect();
                found.insert(format!("execution mode {} {literals:?}", mode.mode));
            }
            point.func
        }
        Entry::Initializers => return found,
    };
    let name = |func: Func| format!("@{}", &module.symbols[module[func].name]);
    for func in reached(module, entry) {
        let function = &module[func];
        let owner = || if func == entry { "the function".to_owned() } else { name(func) };
        gather(module, function.notes, &owner, &mut found);
        function.params.iter().for_each(|param| gather(module, param.notes, &owner, &mut found));
        for inst in function.all_insts() {
            if function[inst].flags.contains(Flags::RELAXED_PRECISION) {
                found.insert("`RelaxedPrecision`".to_owned());
            }
            // An intrinsic's own attributes only repeat its definition.
            if !matches!(function[inst].op, Op::Intrinsic(_)) {
                let owner = || callee(function, inst).map_or("an instruction".to_owned(), name);
                gather(module, function[inst].notes, &owner, &mut found);
            }
        }
    }
    module.globals().for_each(|global| gather(module, module[global].notes, &|| "a variable".to_owned(), &mut found));
    found
}

fn gather(module: &Module, notes: List<Note>, owner: &dyn Fn() -> String, found: &mut BTreeSet<String>) {
    for &note in &module.notes[notes] {
        let promise = match module.notes[note].kind {
            NoteKind::Attribute(place, attribute) => {
                let text = match attribute {
                    Attribute::Other(text) | Attribute::OtherTyped(text, _) => &module.symbols[text],
                    Attribute::NoAlias => "noalias",
                    Attribute::WillReturn => "willreturn",
                    Attribute::NoReturn => "noreturn",
                    Attribute::Returned => "returned",
                    Attribute::ReadNone => "readnone",
                    Attribute::ReadOnly => "readonly",
                    Attribute::WriteOnly => "writeonly",
                    Attribute::Memory(effects) => {
                        let limits = [effects.arguments, effects.inaccessible, effects.other]
                            .map(|access| ["none", "read", "write", "readwrite"][usize::from(access.bits())]);
                        &format!("memory({}, argmem: {}, inaccessiblemem: {})", limits[2], limits[0], limits[1])
                    }
                    _ => continue,
                };
                if HARMLESS_ATTRIBUTES.contains(&text) {
                    continue;
                }
                match place {
                    Place::Function => format!("`{text}` to {}", owner()),
                    Place::Return => format!("`{text}` to the result of {}", owner()),
                    Place::Param(index) => format!("`{text}` to parameter {index} of {}", owner()),
                }
            }
            NoteKind::Attachment(name) if !HARMLESS_METADATA.contains(&&module.symbols[name]) => {
                format!("`!{}` to {}", &module.symbols[name], owner())
            }
            NoteKind::Decoration { decoration, .. } => match Decoration::from_u32(decoration) {
                Some(known) if BINDING_DECORATIONS.contains(&known) => format!("`{known:?}` to {}", owner()),
                Some(_) => continue,
                None => format!("decoration {decoration} to {}", owner()),
            },
            _ => continue,
        };
        found.insert(promise);
    }
}
