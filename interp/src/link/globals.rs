//! LLVM's symbols across a transformation: their linkage, and variables that were renamed or laid out anew.

use passproof_ir::{Contents, Dialect, Environment, Global, Linkage, Module, Type};

use super::{Discrepancy, Linker, changed};
use crate::Entry;
use crate::entry::shows_initializer;
use crate::interface::{Key, Leaf, Port, PortId, global_name, is_visible};
use crate::lower::{Result, Unsupported, shape};
use crate::program::{Gap, Obligation, Span};
use crate::vocabulary::{Class, llvm};

pub(super) fn find(module: &Module, name: &str) -> Option<Global> {
    match module.symbols.find(name).and_then(|symbol| module.globals().find(|&global| module[global].name == symbol)) {
        None if name.starts_with(|first: char| first.is_ascii_digit()) => {
            module.globals().find(|&global| is_visible(module, global) && *global_name(module, global) == *name)
        }
        found => found,
    }
}

impl Linker<'_> {
    pub(super) fn former_global(&self, name: &str) -> Option<Global> {
        find(self.modules[0], name)
    }

    /// A pass that rebuilds a variable gives the new one the old name and a suffix. It stands for the old one if that is gone.
    pub(super) fn former_key(&self, port: &Port) -> Option<Key> {
        if let Key::Resource { class, set, binding: binding @ ..crate::lower::UNBOUND, index } = port.key
            && self.modules[0].dialect == passproof_ir::Dialect::Llvm
            && self.pair.interface.find(&port.key).is_none()
        {
            let binding = crate::lower::implicit_binding(self.modules[0], set, binding)?;
            return Some(Key::Resource { class, set, binding, index });
        }
        let Key::Global(name) = &port.key else { return None };
        if !name.contains('.') || self.former_global(name).is_some() {
            return None;
        }
        let mut stems = name.rmatch_indices('.').map(|(end, _)| &name[..end]);
        stems
            .find(|stem| self.former_global(stem).is_some() && find(self.modules[1], stem).is_none())
            .map(|stem| Key::Global(stem.into()))
    }

    /// A compiler that sees every use of a local variable may keep its state in another form. Such a variable is then followed only
    /// from its initializer, as each side's own.
    pub(super) fn drop_lost_state(&mut self) {
        for id in self.pair.interface.ids() {
            let port = &mut self.pair.interface[id];
            if port.only_default_is_sure && port.global.is_some() && !self.ports.contains(&Some(id)) {
                (port.from_initializer, port.leaves.end, port.size) = (true, port.leaves.start, 0);
                self.pair
                    .before
                    .objects
                    .iter_mut()
                    .filter(|object| object.port == Some(id))
                    .for_each(|object| object.port = None);
                self.pair.before.gap.get_or_insert(Gap::LostState);
            }
        }
    }

    /// The linkage of the entry, or of every variable that others can rely on.
    pub(super) fn link_symbols(&mut self) -> Result<()> {
        let [before, after] = self.modules;
        match self.entries {
            _ if before.dialect == Dialect::Spirv || after.dialect == Dialect::Spirv => Ok(()),
            [Entry::Function(old), Entry::Function(new)] if before[old].linkage != after[new].linkage => {
                self.check_linkage(&before.symbols[before[old].name], before[old].linkage, after[new].linkage)
            }
            [Entry::Initializers, _] => {
                before.globals().filter(|&old| shows_initializer(before, old)).try_for_each(|old| {
                    let name = global_name(before, old);
                    let Some(new) = find(after, &name) else { return Ok(()) };
                    if after[new].constant && !before[old].constant {
                        return changed(format!("@{name}"), "writable", "constant");
                    }
                    self.check_linkage(&name, before[old].linkage, after[new].linkage)
                })
            }
            _ => Ok(()),
        }
    }

    fn check_linkage(&mut self, name: &str, before: Linkage, after: Linkage) -> Result<()> {
        match llvm::linkage(before, after) {
            // A shader is a whole program, and DXIL has a pass that hides all but its entry points.
            Class::Interface if self.pair.before.rules.environment == Environment::Dxil => Ok(()),
            Class::Interface => changed(format!("the linkage of @{name}"), before.name(), after.name()),
            Class::Unlisted => {
                self.note(Discrepancy::added(Obligation::Same, after.name(), format!("@{name}")));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The leaves of AFTER's variable that stand for those of BEFORE's, if it has the same parts in another layout.
    pub(super) fn moved_leaves(&self, id: PortId, their_id: PortId) -> Option<Vec<Leaf>> {
        let (ours, theirs, [before, after]) = (&self.pair.interface, self.theirs, self.modules);
        let (leaves, their_leaves, mut paired) = (ours.leaves(id), theirs.leaves(their_id), Vec::new());
        let types = ours[id]
            .global
            .zip(theirs[their_id].global)
            .map(|(old, new)| ((before, before[old].ty), (after, after[new].ty)));
        if types.is_some_and(|(old, new)| pair_leaves(old, new, 0, &mut paired)) {
            return Some(paired);
        }
        // Booleans that share a byte may have become that byte and its padding, which can be as many.
        let keeps_bytes = ours[id].size == theirs[their_id].size && leaves.iter().any(|leaf| leaf.bits == 1);
        let is_flattened = !keeps_bytes
            && leaves.len() == their_leaves.len()
            && leaves.iter().zip(their_leaves).all(|(&old, &new)| holds(new, old));
        is_flattened.then(|| their_leaves.to_vec())
    }

    /// Whether a compiler may move the parts of a variable that keeps its name. It must see every use, or have no choice: SPIR-V
    /// cannot express an empty array.
    fn may_move(&self, id: PortId) -> bool {
        let (port, before) = (&self.pair.interface[id], self.modules[0]);
        matches!(self.pair.before.rules.environment, Environment::Dxil | Environment::Vulkan)
            || port.only_default_is_sure
            || port
                .global
                .is_some_and(|global| before.types.contents(before[global].ty).contains(Contents::EMPTY_ARRAY))
    }

    pub(super) fn merge_global(&mut self, id: PortId, their_id: PortId, is_renamed: bool) -> Result<()> {
        let (may_move, theirs) = (is_renamed || self.may_move(id), &self.theirs[their_id]);
        let is_alike = self.pair.interface.leaves(id) == self.theirs.leaves(their_id)
            && self.pair.interface[id].size == theirs.size;
        let moved = if is_alike || !may_move { None } else { self.moved_leaves(id, their_id) };
        // Without a pairing the bytes are compared in place, which is wrong if the parts have moved.
        let their_leaves = self.theirs.leaves(their_id);
        let has_left = |leaf: &Leaf| {
            let end = |it: &Leaf| it.bit_offset + u64::from(it.bits);
            let holder = their_leaves[..their_leaves.partition_point(|it| it.bit_offset <= leaf.bit_offset)].last();
            matches!(leaf.bits, 16 | 32 | 64) && holder.is_none_or(|holder| end(holder) < end(leaf))
        };
        if is_renamed && !is_alike && moved.is_none() && self.pair.interface.leaves(id).iter().any(has_left) {
            return Err(Unsupported::Interface(format!("{} has other parts", self.pair.interface[id].key)));
        }
        let (interface, program) = (&mut self.pair.interface, &mut self.pair.after);
        let Some(object) = program.objects.iter_mut().find(|object| object.port == Some(their_id)) else {
            return Ok(());
        };
        let (ours, mut is_retyped) = (&interface[id], false);
        if let Some(moved) = moved {
            is_retyped = object.size != ours.size || moved != interface.leaves(id);
            let start = program.leaves.len();
            program.leaves.extend(moved);
            object.leaves = Span::since(start, &program.leaves);
        } else if theirs.size < ours.size {
            return Err(Unsupported::Interface(format!("{} has other parts and is smaller", ours.key)));
        }
        // Whoever defines a variable chooses its alignment, and others rely on what it was.
        let is_defined = ours.has_initializer && theirs.has_initializer;
        if theirs.align < ours.align && is_defined && !may_move {
            return changed(format!("the alignment of {}", ours.key), ours.align.bytes(), theirs.align.bytes());
        }
        object.align = if is_defined || may_move { theirs.align.max(ours.align) } else { ours.align };
        (interface[id].align, interface[id].retyped) = (object.align, is_retyped);
        Ok(())
    }
}

/// Whether the leaf `new` holds the same number as `old`. A boolean may have become a wider integer.
fn holds(new: Leaf, old: Leaf) -> bool {
    new.class == old.class && (new.bits == old.bits || old.bits == 1)
}

/// Pushes the leaves of the new type that stand for those of the old one, or returns false if they do not pair up.
fn pair_leaves(old: (&Module, Type), new: (&Module, Type), bit_offset: u64, leaves: &mut Vec<Leaf>) -> bool {
    let (old_types, types) = (&old.0.types, &new.0.types);
    if old_types.leaf_count(old.1) == 0 {
        return true;
    }
    match (old_types.part_count(old.1), types.part_count(new.1)) {
        (None, None) => {
            let [old, new] =
                [old, new].map(|(module, ty)| shape(module, ty)).map(|(bits, class)| Leaf { bit_offset, bits, class });
            leaves.push(new);
            holds(new, old)
        }
        (Some(count), Some(new_count)) if count == new_count => (0..count).all(|index| {
            let offset = bit_offset + types.part_bit_offset(new.1, index);
            let parts = old_types.part(old.1, index).zip(types.part(new.1, index));
            parts.is_some_and(|(old_part, part)| pair_leaves((old.0, old_part), (new.0, part), offset, leaves))
        }),
        _ => false,
    }
}
