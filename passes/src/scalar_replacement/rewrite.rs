//! Making the variables for the parts, and moving each use of the whole to them.

use passproof_ir::analysis::Use;
use passproof_ir::{ConstKind, Flags, Inst, InstData, Op, Type, Value};
use smallvec::SmallVec;
use spirv::StorageClass;

use super::decorations::Heritage;
use super::{Splitter, Variable};

pub(super) type Operands = SmallVec<[Value; 8]>;

impl Splitter<'_> {
    /// Gives one variable for each of the sorted `indices`.
    pub(super) fn split(&mut self, whole: &Variable, indices: &[u64]) -> Vec<Variable> {
        let data = self.module[self.func][whole.inst];
        let heritage = Heritage::new(self.module, &data);
        let mut parts: Vec<Variable> = indices.iter().map(|&index| self.part(whole.inst, index, &heritage)).collect();
        for &each in &whole.users {
            match self.module[self.func][each.user].op {
                Op::Load => self.whole_load(each.user, indices, &mut parts),
                Op::Store => self.whole_store(each.user, indices, &mut parts),
                Op::Debug => self.debug_binding(each, &mut parts),
                _ => {
                    let place = self.first_index(each.user).and_then(|index| indices.binary_search(&index).ok());
                    place.into_iter().for_each(|place| self.access_chain(each.user, &mut parts[place]));
                }
            }
        }
        self.module[self.func].remove(whole.inst);
        let has_unused = self.module.types.part_count(data.element) > Some(indices.len() as u64);
        self.outcome.fired(if has_unused { "variable with unused parts" } else { "variable" });
        parts
    }

    #[inline]
    pub(super) fn insert_before(&mut self, next: Inst, data: InstData, operands: &[Value]) -> Inst {
        let function = &mut self.module[self.func];
        let inst = function.new_inst(data, operands);
        if let Some(block) = function.block_of(next) {
            function.place(inst, block, Some(next));
        }
        inst
    }

    fn part_type(&self, whole: Type, index: u64) -> Type {
        self.module.types.part(whole, index).unwrap_or(Type::VOID)
    }

    fn part(&mut self, whole: Inst, index: u64, heritage: &Heritage) -> Variable {
        let element = self.part_type(self.module[self.func][whole].element, index);
        let init = self.module[self.func].operands(whole).first().copied();
        let init = init.and_then(|init| self.part_initializer(init, index, element));
        let (ty, notes) =
            (self.module.pointer_to(element, StorageClass::Function.into()), heritage.notes_of(self.module, index));
        let inst =
            self.insert_before(whole, InstData { element, notes, ..InstData::new(Op::Variable, ty) }, init.as_slice());
        Variable { inst, users: SmallVec::new() }
    }

    fn part_initializer(&mut self, whole: Value, index: u64, ty: Type) -> Option<Value> {
        self.outcome.fired("initializer");
        let part = self.module.part_of(whole, index).unwrap_or_else(|| {
            let extract = ConstKind::Expr { op: Op::Extract, flags: Flags::empty(), element: Type::VOID };
            self.module.consts.intern(ty, extract, &[whole, Value::Literal(index as u32)]).into()
        });
        // `OpUndef` is not allowed as an initializer, and means the same as none.
        (self.module.const_kind(part) != Some(ConstKind::Undef)).then_some(part)
    }

    /// The load becomes the instruction that puts the parts together, so its users stay as they are.
    fn whole_load(&mut self, load: Inst, indices: &[u64], parts: &mut [Variable]) {
        let ty = self.module[self.func][load].ty;
        let mut operands = Operands::from_slice(self.module[self.func].operands(load));
        let mut needed = indices.iter().zip(parts).peekable();
        let mut constituents = Operands::new();
        for index in 0..self.module.types.part_count(ty).unwrap_or(0) {
            let part_type = self.part_type(ty, index);
            constituents.push(match needed.next_if(|next| *next.0 == index) {
                Some((_, part)) => {
                    operands[0] = part.inst.into();
                    let user = self.insert_before(load, InstData::new(Op::Load, part_type), &operands);
                    part.users.push(Use { user, operand: 0 });
                    user.into()
                }
                None => self.module.undef(part_type),
            });
        }
        let function = &mut self.module[self.func];
        function[load].op = Op::Construct;
        function.set_operands(load, &constituents);
        self.outcome.fired("whole load");
    }

    fn whole_store(&mut self, store: Inst, indices: &[u64], parts: &mut [Variable]) {
        let mut operands = Operands::from_slice(self.module[self.func].operands(store));
        let value = operands[1];
        let ty = self.module.type_of(&self.module[self.func], value);
        for (&index, part) in indices.iter().zip(parts) {
            let extract = InstData::new(Op::Extract, self.part_type(ty, index));
            let extract = self.insert_before(store, extract, &[value, Value::Literal(index as u32)]);
            if let Value::Inst(from) = value {
                self.users.add_extraction(&self.module[self.func], from, extract);
            }
            (operands[0], operands[1]) = (part.inst.into(), extract.into());
            let user = self.insert_before(store, InstData::new(Op::Store, Type::VOID), &operands);
            part.users.push(Use { user, operand: 0 });
        }
        self.module[self.func].remove(store);
        self.outcome.fired("whole store");
    }

    fn access_chain(&mut self, chain: Inst, part: &mut Variable) {
        let function = &mut self.module[self.func];
        if function.operands(chain).len() > 2 {
            let mut operands = Operands::from_slice(&function.operands(chain)[1..]);
            operands[0] = part.inst.into();
            function.set_operands(chain, &operands);
            part.users.push(Use { user: chain, operand: 0 });
            return self.outcome.fired("longer access chain");
        }
        for each in self.users.of(chain) {
            function.operands_mut(each.user)[each.operand as usize] = part.inst.into();
            part.users.push(each);
        }
        function.remove(chain);
        self.outcome.fired("access chain");
    }
}
