//! Whether a variable can be split, and which of its parts are needed.

use passproof_ir::analysis::Use;
use passproof_ir::{ConstKind, Flags, Inst, Op, TypeKind, sign_extend};
use smallvec::SmallVec;

use super::debug::{self, Binding};
use super::{MOST_CONSTITUENTS, Splitter, Variable, decorations};

/// Gives the reason for leaving the variable alone.
type Checked<T = ()> = Result<T, &'static str>;

const ESCAPES: &str = "a pointer into it is used for more than loads and stores";

fn require(holds: bool, reason: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(reason) }
}

impl Splitter<'_> {
    /// Checks a variable of struct or array type, and what uses it directly.
    pub(super) fn check_variable(&self, variable: &Variable) -> Checked {
        let (module, function) = (&*self.module, &self.module[self.func]);
        let data = &function[variable.inst];
        if let TypeKind::Array { length: Some(length), .. } = module.types.kind(data.element) {
            require(matches!(module.consts[length].kind, ConstKind::Bits(_)), "its length can be specialised")?;
        }
        let parts = module.types.part_count(data.element).unwrap_or(0);
        require(parts > 0, "it has no parts")?;
        require(parts <= self.most_parts, "it has more parts than the limit")?;
        require(decorations::allow_splitting(module, data), "it has a decoration that its parts could not keep")?;
        variable.users.iter().try_for_each(|&each| match function[each.user].op {
            Op::AccessChain => {
                let index = self.first_index(each.user).ok_or("it is indexed with what is not a constant")?;
                require(index < parts, "it is indexed out of range")
            }
            Op::Debug => require(debug::binding(module, function, each).is_some(), ESCAPES),
            _ => self.check_access(each),
        })
    }

    /// Checks what uses the access chains into a variable, at any depth.
    pub(super) fn check_derived_pointers(&self, variable: &Variable) -> Checked {
        let function = &self.module[self.func];
        let direct = variable.users.iter().map(|each| each.user);
        let mut chains: SmallVec<[Inst; 16]> = direct.filter(|&user| function[user].op == Op::AccessChain).collect();
        while let Some(chain) = chains.pop() {
            require(!decorations::is_annotated(&function[chain]), "a pointer into it has a name or a decoration")?;
            for each in self.users.of(chain) {
                match function[each.user].op {
                    Op::AccessChain => chains.push(each.user),
                    Op::Foreign(opcode) if opcode == spirv::Op::ImageTexelPointer as u16 && each.operand == 0 => {}
                    Op::Debug => {
                        require(debug::binding(self.module, function, each) == Some(Binding::Declare), ESCAPES)?
                    }
                    _ => self.check_access(each)?,
                }
            }
        }
        Ok(())
    }

    fn check_access(&self, Use { user, operand }: Use) -> Checked {
        let data = &self.module[self.func][user];
        require(matches!(data.op, Op::Load | Op::Store) && data.ordering.is_none() && operand == 0, ESCAPES)?;
        require(!data.flags.contains(Flags::VOLATILE), "an access to it is volatile")
    }

    /// The first index of an access chain, if it is a constant. Indices are signed, so a negative one is out of range.
    pub(super) fn first_index(&self, chain: Inst) -> Option<u64> {
        let index = *self.module[self.func].operands(chain).get(1)?;
        let bits = self.module.types.int_bits(self.module.constant_type(index))?;
        Some(sign_extend(self.module.bits_of(index)?, bits) as u64)
    }

    /// The sorted indices of the parts that get variables. Takes the room that splitting will need.
    pub(super) fn needed_parts(&mut self, variable: &Variable) -> Checked<Vec<u64>> {
        let function = &self.module[self.func];
        let parts = self.module.types.part_count(function[variable.inst].element).unwrap_or(0);
        let used = self.used_parts(variable);
        let needed = used.as_ref().map_or(parts, |used| used.len() as u64);
        let count = |op| variable.users.iter().filter(|each| function[each.user].op == op).count() as u64;
        let (loads, others) = (count(Op::Load), 1 + 2 * count(Op::Store) + count(Op::Debug));
        require(
            loads == 0 || parts <= MOST_CONSTITUENTS,
            "it is loaded whole, and has too many parts for one instruction",
        )?;
        let growth = needed.saturating_mul(others).saturating_add(loads * parts);
        *self.room = self.room.checked_sub(growth).ok_or("splitting it would make the module too large")?;
        Ok(used.unwrap_or_else(|| (0..parts).collect()))
    }

    /// `None` if all may be used. Storing the whole uses no part.
    fn used_parts(&self, variable: &Variable) -> Option<Vec<u64>> {
        let function = &self.module[self.func];
        if decorations::is_decorated(self.module, &function[variable.inst]) {
            return None;
        }
        let mut indices = Vec::with_capacity(variable.users.len());
        for &Use { user, .. } in &variable.users {
            match function[user].op {
                Op::AccessChain => indices.push(self.first_index(user)?),
                Op::Load => self.users.extracted_parts(function, user, &mut indices)?,
                Op::Store => {}
                _ => return None,
            }
        }
        indices.sort_unstable();
        indices.dedup();
        Some(indices)
    }
}
