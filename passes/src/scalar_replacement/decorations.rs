//! The decorations that stop a variable from being split, and those that its parts inherit.

use passproof_ir::{Flags, InstData, List, Module, Note, NoteKind};
use spirv::Decoration::{self, *};

/// What the parts of a variable inherit from it.
const INHERITED: [Decoration; 4] = [Invariant, Restrict, AliasedPointer, RestrictPointer];
/// What says nothing of a variable's parts.
const DROPPED: [Decoration; 3] = [Alignment, AlignmentId, MaxByteOffset];
/// What else a variable's type may have.
const ON_TYPES: [Decoration; 7] = [RowMajor, ColMajor, ArrayStride, MatrixStride, CPacked, Offset, RelaxedPrecision];
/// What a member's variable takes over from the member.
const FROM_MEMBERS: [Decoration; 5] = [ArrayStride, Alignment, AlignmentId, MaxByteOffset, RelaxedPrecision];

fn is_among(decoration: u32, lists: &[&[Decoration]]) -> bool {
    lists.iter().copied().flatten().any(|&listed| listed as u32 == decoration)
}

/// Each decoration's note, number and member.
fn decorations(module: &Module, notes: List<Note>) -> impl Iterator<Item = (Note, u32, Option<u32>)> {
    module.notes[notes].iter().filter_map(|&note| match module.notes[note].kind {
        NoteKind::Decoration { decoration, member } => Some((note, decoration, member)),
        _ => None,
    })
}

pub(super) fn is_decorated(module: &Module, variable: &InstData) -> bool {
    decorations(module, variable.notes).next().is_some()
}

/// Whether an instruction has a name or a decoration. The original pass counts those among its uses.
pub(super) fn is_annotated(data: &InstData) -> bool {
    !data.name.is_none() || !data.notes.is_empty() || data.flags.contains(Flags::RELAXED_PRECISION)
}

pub(super) fn allow_splitting(module: &Module, variable: &InstData) -> bool {
    let all_among = |notes, lists: &[&[Decoration]]| decorations(module, notes).all(|found| is_among(found.1, lists));
    all_among(variable.notes, &[&INHERITED, &DROPPED])
        && [variable.ty, variable.element]
            .iter()
            .all(|&ty| all_among(module.types.notes(ty), &[&INHERITED, &DROPPED, &ON_TYPES]))
}

/// What the parts of one variable inherit.
pub(super) struct Heritage {
    common: List<Note>,
    /// Sorted by member.
    of_members: Vec<(u32, u32, Note)>,
}

impl Heritage {
    pub fn new(module: &mut Module, variable: &InstData) -> Heritage {
        let inherited = decorations(module, variable.notes).filter(|found| is_among(found.1, &[&INHERITED]));
        let inherited: Vec<Note> = inherited.map(|found| found.0).collect();
        let mut of_members: Vec<_> = decorations(module, module.types.notes(variable.element))
            .filter(|found| is_among(found.1, &[&FROM_MEMBERS]))
            .filter_map(|(note, decoration, member)| Some((member?, decoration, note)))
            .collect();
        of_members.sort_unstable();
        Heritage { common: module.notes.list(inherited), of_members }
    }

    pub fn notes_of(&self, module: &mut Module, part: u64) -> List<Note> {
        let first = self.of_members.partition_point(|entry| u64::from(entry.0) < part);
        let own = self.of_members[first..].iter().take_while(|entry| u64::from(entry.0) == part);
        own.fold(self.common, |list, &(_, decoration, note)| {
            let operands = module.notes.operands(note).to_vec();
            module.notes.with(list, NoteKind::Decoration { decoration, member: None }, &operands)
        })
    }
}
