//! Pairs AFTER's ports with BEFORE's. What BEFORE says of a port stands, so that AFTER cannot excuse itself.

use std::collections::BTreeMap;

use passproof_ir::{AddrSpace, Dialect, Environment, low_bits};
use rustc_hash::FxHashMap;

use super::{Linker, changed};
use crate::Entry;
use crate::image::ImageType;
use crate::interface::{Class, Key, Leaf, Port, PortId};
use crate::lower::{Result, UNBOUND, Unsupported, resource_key};
use crate::program::{Contents, Initial, Preset, Program, Span};

/// Where clang puts the members of a constant buffer, each a global of its own, and DXIL's class for such a buffer.
const CONSTANTS_SPACE: AddrSpace = AddrSpace(2);
const CONSTANTS_CLASS: u8 = 3;

fn shapes(leaves: &[Leaf]) -> impl Iterator<Item = (u8, Class)> {
    leaves.iter().map(|leaf| (leaf.bits, leaf.class))
}

fn leaves_text(leaves: &[Leaf]) -> String {
    let text = |(bits, class)| match class {
        Class::Float => format!("f{bits}"),
        Class::Pointer(space) => format!("ptr{}", space.0),
        _ => format!("i{bits}"),
    };
    format!("({})", shapes(leaves).take(8).map(text).collect::<Vec<_>>().join(", "))
}

impl Linker<'_> {
    pub(super) fn link_ports(&mut self) -> Result<()> {
        let (theirs, mut by_key) = (self.theirs, FxHashMap::<Key, PortId>::default());
        let params = |ports: &[Port]| ports.iter().filter(|port| matches!(port.key, Key::Param(_))).count();
        let (count, their_count) = (params(&self.pair.interface.ports), params(&theirs.ports));
        if count != their_count {
            return self.signature_changed("the number of parameters", count, their_count);
        }
        for (id, port) in theirs.ids().zip(&theirs.ports) {
            let renamed = self.former_key(port);
            let (key, ours) = (renamed.as_ref().unwrap_or(&port.key), &self.pair.interface);
            let found = if ours.ports.get(id.index()).is_some_and(|same| same.key == *key) {
                Some(id)
            } else {
                by_key.extend(ours.ids().skip(by_key.len()).map(|id| (ours[id].key.clone(), id)));
                by_key.get(key).copied()
            };
            let linked = match found {
                Some(ours) if self.has_other_form(ours, id) => None,
                Some(ours) => self.merge(ours, id, renamed.is_some()).map(|()| Some(ours))?,
                None => self.adopt(key.clone(), id)?,
            };
            if linked.is_some() && renamed.is_some() && self.ports.contains(&linked) {
                return Err(Unsupported::Interface(format!("{key} has become several variables")));
            }
            self.ports.push(linked);
        }
        self.check_workgroup_memory()?;
        self.check_constant_buffers()
    }

    /// A compiler may pack workgroup variables into one, if it sees every function that uses them.
    fn check_workgroup_memory(&self) -> Result<()> {
        let (ours, space) = (&self.pair.interface, self.pair.before.rules.workgroup_space);
        let is_gone = |id: &PortId| {
            let is_unused = ours[*id].space == space && !self.ports.contains(&Some(*id));
            is_unused
                && matches!(&ours[*id].key, Key::Global(name) if super::globals::find(self.modules[1], name).is_none())
        };
        let is_new = |global: passproof_ir::Global| {
            let (after, data) = (self.modules[1], &self.modules[1][global]);
            data.space == space && self.former_global(&after.symbols[data.name]).is_none()
        };
        match ours.ids().find(is_gone) {
            Some(id) if self.pair.after.objects.iter().filter_map(|object| object.global).any(is_new) => {
                Err(Unsupported::Interface(format!("{} is now a part of another variable", ours[id].key)))
            }
            _ => Ok(()),
        }
    }

    /// Whether a local variable has become one that cannot stand for it, as a word that only ever held two values becomes a bit.
    fn has_other_form(&self, id: PortId, their_id: PortId) -> bool {
        let ours = &self.pair.interface;
        let first_values = |program: &Program, port: PortId, leaves: &[Leaf]| {
            let object = program.objects.iter().find(|object| object.port == Some(port))?;
            let given: BTreeMap<u64, &Initial> =
                object.initials.of(&program.initials).iter().map(|it| (it.bit_offset, it)).collect();
            let part = |leaf: &Leaf| {
                let (&start, initial) = given.range(..=leaf.bit_offset).next_back()?;
                let skipped = Some(leaf.bit_offset - start).filter(|&skipped| skipped < initial.bits.into())?;
                Some(match initial.value {
                    Preset::Bits(bits) => Preset::Bits(low_bits(bits >> skipped, leaf.bits.into())),
                    other => other,
                })
            };
            let otherwise = if object.contents == Contents::Zero { Preset::Bits(0) } else { Preset::Undef };
            // A pointer is put there by steps, which are not compared.
            let value = |leaf: &Leaf| {
                (!matches!(leaf.class, Class::Pointer(_)) || otherwise != Preset::Undef)
                    .then(|| part(leaf).unwrap_or(otherwise))
            };
            leaves.iter().map(value).collect::<Option<Vec<_>>>()
        };
        // A byte that holds one of two values may become a boolean that says which.
        let booleans = |leaves: &[Leaf]| leaves.iter().filter(|leaf| leaf.bits == 1).count();
        let is_encoded = booleans(self.theirs.leaves(their_id)) > booleans(ours.leaves(id));
        let in_place =
            || (ours[id].size == self.theirs[their_id].size && !is_encoded).then(|| ours.leaves(id).to_vec());
        let starts_alike = || {
            let leaves = self.moved_leaves(id, their_id).or_else(in_place);
            let after = leaves.and_then(|leaves| first_values(&self.pair.after, their_id, &leaves));
            let allows = |(&old, &new): (&Preset, &Preset)| old == new || old == Preset::Poison;
            first_values(&self.pair.before, id, ours.leaves(id))
                .zip(after)
                .is_some_and(|(before, after)| before.len() == after.len() && before.iter().zip(&after).all(allows))
        };
        ours[id].only_default_is_sure && ours[id].global.is_some() && !starts_alike()
    }

    /// Only LangRef lets no pass change the signature of a function that others call. Targets have passes for that.
    fn signature_changed(&self, place: impl ToString, before: impl ToString, after: impl ToString) -> Result<()> {
        let is_visible = matches!(self.entries[0], Entry::Function(func) if !self.modules[0][func].linkage.is_local());
        if is_visible && self.pair.before.rules.environment == Environment::Llvm {
            return changed(place, before, after);
        }
        Err(Unsupported::Interface(format!("{} differs", place.to_string())))
    }

    fn merge(&mut self, id: PortId, their_id: PortId, is_renamed: bool) -> Result<()> {
        let (ours, theirs) = (&self.pair.interface[id], &self.theirs[their_id]);
        let (leaves, their_leaves) = (self.pair.interface.leaves(id), self.theirs.leaves(their_id));
        // The formats number their address spaces differently.
        let is_translation = self.pair.before.rules.has_poison != self.pair.after.rules.has_poison;
        let plain = |(bits, class)| match class {
            Class::Pointer(_) if is_translation => (bits, Class::Pointer(AddrSpace(0))),
            _ => (bits, class),
        };
        let is_alike = || shapes(leaves).map(plain).eq(shapes(their_leaves).map(plain));
        match ours.key {
            Key::Param(_) | Key::Result if !is_alike() => self.signature_changed(
                format!("the type of {}", ours.key),
                leaves_text(leaves),
                leaves_text(their_leaves),
            ),
            Key::Specialisation(_) if !is_alike() => changed(&ours.key, leaves_text(leaves), leaves_text(their_leaves)),
            Key::Specialisation(_) if ours.default != theirs.default => {
                changed(format!("the default of {}", ours.key), ours.default.unwrap_or(0), theirs.default.unwrap_or(0))
            }
            Key::Param(param) => {
                // SPIR-V has no poison to pass.
                self.pair.interface[id].may_be_poison &= !is_translation;
                let theirs = &self.theirs[their_id];
                // The inputs keep such a promise of BEFORE's, and so AFTER's too.
                let is_kept = |port: &Port| port.exclusive && port.key == Key::Pointee { param, leaf: 0 };
                if theirs.tags != 0 && self.pair.interface.ports.iter().any(is_kept) {
                    self.pair.after.tags &= !theirs.tags;
                }
                Ok(())
            }
            Key::Result | Key::Specialisation(_) => Ok(()),
            _ if ours.raw != theirs.raw => {
                Err(Unsupported::Interface(format!("{} has gained or lost its size", ours.key)))
            }
            _ if ours.raw => {
                let Some((before, mut after)) = ours.image.zip(theirs.image) else { return Ok(()) };
                // LLVM's back end gives every integer channel a type with no sign.
                let are_integers = [before, after].iter().all(|image| image.channel != crate::image::Encoding::Float);
                if are_integers && self.modules[0].dialect != self.modules[1].dialect {
                    after.channel = before.channel;
                }
                check_image(&ours.key, before, after)
            }
            Key::Global(_) => self.merge_global(id, their_id, is_renamed),
            _ if leaves == their_leaves => Ok(()),
            Key::Input(_) | Key::Output(_) if ours.sharers > 0 => self.merge_components(id, their_id),
            _ => Err(Unsupported::Interface(format!("{} has another type", ours.key))),
        }
    }

    /// A location has the components that either side uses.
    fn merge_components(&mut self, id: PortId, their_id: PortId) -> Result<()> {
        let (interface, theirs) = (&mut self.pair.interface, self.theirs);
        let mut all = interface.leaves(id).to_vec();
        for &leaf in theirs.leaves(their_id) {
            let overlaps = |other: &&Leaf| {
                leaf.bit_offset < other.bit_offset + u64::from(other.bits)
                    && other.bit_offset < leaf.bit_offset + u64::from(leaf.bits)
            };
            match interface.leaves(id).iter().find(overlaps) {
                Some(&same) if same == leaf => {}
                Some(&other) => return changed(&interface[id].key, leaves_text(&[other]), leaves_text(&[leaf])),
                None => {
                    all.push(leaf);
                    self.new_leaves.push((id, leaf.bit_offset));
                }
            }
        }
        all.sort_unstable_by_key(|leaf| leaf.bit_offset);
        let start = interface.leaves.len();
        interface.leaves.extend(all);
        interface[id].leaves = Span::since(start, &interface.leaves);
        interface[id].size = interface[id].size.max(theirs[their_id].size);
        Ok(())
    }

    /// A port that only AFTER uses.
    fn adopt(&mut self, key: Key, their_id: PortId) -> Result<Option<PortId>> {
        let theirs = &self.theirs[their_id];
        let mut port = Port { key, global: None, ..theirs.clone() };
        match port.key {
            Key::Global(ref name) if theirs.only_default_is_sure => {
                // What stands in for a variable of no size is only there to have an address.
                let before = self.modules[0];
                if self.former_global(name).is_some_and(|old| before.types.size(before[old].ty) == 0) {
                    return Ok(None);
                }
                // One that starts undefined stands for all that earlier calls may have left in it.
                let after = &mut self.pair.after;
                let has_value = |object: &crate::program::Object| {
                    let is_number = |initial: &Initial| matches!(initial.value, Preset::Bits(_));
                    object.contents == Contents::Zero || object.initials.of(&after.initials).iter().any(is_number)
                };
                if after.object_of(their_id).is_some_and(|object| has_value(&after.objects[object])) {
                    after.gap.get_or_insert(crate::program::Gap::NewState);
                }
                return Ok(None);
            }
            Key::Global(ref name) if theirs.global.is_some() => match self.former_global(name) {
                Some(global) => port.global = Some(global),
                // Nothing outside knows of a new variable, so it holds what its initializer says.
                None if theirs.has_initializer => return Ok(None),
                None => {}
            },
            Key::Resource { set, binding, .. } => self.check_binding(&port.key, set, binding)?,
            _ => {}
        }
        let interface = &mut self.pair.interface;
        let start = interface.leaves.len();
        interface.leaves.extend_from_slice(self.theirs.leaves(their_id));
        interface.ports.push(Port { leaves: Span::since(start, &interface.leaves), ..port });
        Ok(Some(PortId(interface.ports.len() as u32 - 1)))
    }

    /// Nothing is bound where BEFORE declares nothing, unless it leaves some bindings for a pass to give out.
    fn check_binding(&self, key: &Key, set: u32, binding: u32) -> Result<()> {
        let before = self.modules[0];
        let is_unbound = |key: &Key| matches!(key, Key::Resource { binding: UNBOUND.., .. });
        let mut is_open = self.pair.interface.ports[..self.own_ports].iter().any(|port| is_unbound(&port.key));
        if before.dialect == Dialect::Spirv {
            for (global, old) in before.globals().filter_map(|global| Some((global, resource_key(before, global, 0)?)))
            {
                if matches!(old, Key::Resource { set: old_set, binding: old_binding, .. } if (old_set, old_binding) == (set, binding))
                {
                    return Ok(());
                }
                let (types, ty) = (&before.types, before[global].ty);
                let holds_several = types.element(ty).is_some()
                    || types.depth(ty) > 0 && types.contents(ty).contains(passproof_ir::Contents::OPAQUE);
                is_open |= is_unbound(&old) || holds_several;
            }
        }
        match before.dialect {
            _ if is_open => Err(Unsupported::Interface(format!(
                "{key} is new, and may stand for a resource with no binding of its own"
            ))),
            Dialect::Spirv if self.modules[1].dialect == Dialect::Spirv => changed(key, "not declared", "used"),
            _ => Ok(()),
        }
    }

    fn check_constant_buffers(&self) -> Result<()> {
        let ours = &self.pair.interface;
        let is_lost_member = |id: PortId| {
            matches!(ours[id].key, Key::Global(_))
                && ours[id].space == CONSTANTS_SPACE
                && !self.ports.contains(&Some(id))
        };
        let has_buffer =
            self.theirs.ports.iter().any(|port| matches!(port.key, Key::Resource { class: CONSTANTS_CLASS, .. }));
        if has_buffer && ours.ids().any(is_lost_member) {
            return Err(Unsupported::Interface(
                "constants that were globals are now read from their buffer".to_owned(),
            ));
        }
        Ok(())
    }
}

/// AFTER may leave out a format that BEFORE states: the image has it all the same.
fn check_image(key: &Key, before: ImageType, after: ImageType) -> Result<()> {
    if before != (ImageType { format: after.format.or(before.format), ..after }) {
        return changed(key, before, after);
    }
    if before.texel_words() != after.texel_words() {
        return Err(Unsupported::Interface(format!("{key} no longer states its format")));
    }
    Ok(())
}
