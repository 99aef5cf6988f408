//! Changing a function: a cursor that inserts instructions, and replacement without use lists.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{
    AddrSpace, Align, Block, CastOp, Flags, Func, Function, Inst, InstData, IntOp, IntPredicate, Module, Op, Symbol,
    Type, Value,
};

/// Where new instructions go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Before(Inst),
    End(Block),
}

/// Edits one function. Replacements are recorded, and applied to all operands in one sweep when the editor is dropped;
/// until then, [`Editor::operand`] sees through them.
pub struct Editor<'m> {
    pub module: &'m mut Module,
    pub func: Func,
    /// With no position, new instructions are in no block.
    pub position: Option<Position>,
    replacements: SecondaryMap<Inst, Option<Value>>,
    removed_any: bool,
}

impl Module {
    /// An editor for `func`, with no position yet.
    pub fn edit(&mut self, func: Func) -> Editor<'_> {
        Editor { module: self, func, position: None, replacements: SecondaryMap::new(), removed_any: false }
    }
}

impl Editor<'_> {
    /// The function being edited. Its operands do not show the replacements yet.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.module[self.func]
    }

    /// The function being edited, for changes that the editor need not know of.
    #[inline]
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.module[self.func]
    }

    /// The type of an operand of the function.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.module.type_of(self.function(), value)
    }

    /// Moves to just before `inst`.
    pub fn before(&mut self, inst: Inst) -> &mut Self {
        self.position = Some(Position::Before(inst));
        self
    }

    /// Moves past the last instruction of `block`.
    pub fn at_end(&mut self, block: Block) -> &mut Self {
        self.position = Some(Position::End(block));
        self
    }

    /// Moves to the first place where the result of `inst` can be used: for a phi, past the block's other phis.
    pub fn after(&mut self, inst: Inst) -> &mut Self {
        let function = self.function();
        let last_phi = |block| function.phis(block).last().filter(|_| function[inst].op == Op::Phi);
        let block = function.block_of(inst);
        let next = function.next(block.and_then(last_phi).unwrap_or(inst));
        self.position = block.map(|block| next.map_or(Position::End(block), Position::Before));
        self
    }

    /// Moves past the allocas or variables that open the entry block.
    pub fn after_allocas(&mut self) -> &mut Self {
        let function = self.function();
        self.position = function.entry().map(|entry| {
            let is_code = |&inst: &Inst| !matches!(function[inst].op, Op::Alloca | Op::Variable | Op::Debug);
            function.insts(entry).find(is_code).map_or(Position::End(entry), Position::Before)
        });
        self
    }

    /// What stands for `value` after the replacements so far.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        resolve(&self.replacements, value)
    }

    /// One operand of `inst`, after the replacements so far.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.resolve(self.function().operands(inst)[index])
    }

    /// The operands of `inst`, after the replacements so far.
    pub fn operands(&self, inst: Inst) -> SmallVec<[Value; 8]> {
        self.function().operands(inst).iter().map(|&operand| self.resolve(operand)).collect()
    }

    /// Removes `inst`, and makes its users use `value`.
    pub fn replace(&mut self, inst: Inst, value: Value) {
        let mut value = self.resolve(value);
        if value == inst.into() {
            // Only unreachable code can define a value by itself.
            value = self.module.poison(self.type_of(value));
        }
        self.replacements[inst] = Some(value);
        self.remove(inst);
    }

    /// Removes an instruction that has no users. Debug information that mentions it goes too.
    pub fn remove(&mut self, inst: Inst) {
        if self.position == Some(Position::Before(inst)) {
            let function = self.function();
            self.position = function.next(inst).map(Position::Before).or(function.block_of(inst).map(Position::End));
        }
        self.function_mut().remove(inst);
        self.removed_any = true;
    }

    /// Inserts an instruction at the current position, which stays after it.
    #[inline]
    pub fn insert(&mut self, data: InstData, operands: &[Value]) -> Inst {
        let position = self.position;
        let function = self.function_mut();
        let inst = function.new_inst(data, operands);
        match position {
            Some(Position::End(block)) => function.place(inst, block, None),
            Some(Position::Before(next)) => {
                if let Some(block) = function.block_of(next) {
                    function.place(inst, block, Some(next));
                }
            }
            None => {}
        }
        inst
    }

    /// Inserts an instruction with no flags or other details.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insert(InstData::new(op, ty), operands).into()
    }

    /// Names the result of an instruction.
    pub fn named(&mut self, value: Value, name: Symbol) -> Value {
        if let Value::Inst(inst) = value {
            self.function_mut()[inst].name = name;
        }
        value
    }

    /// An integer operation, whose result has the type of `a`.
    pub fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.emit(Op::Int(op), self.type_of(a), &[a, b])
    }

    /// A comparison of integers or pointers, which gives a boolean for each lane.
    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let ty = self.module.types.shaped_like(self.type_of(a), Type::BOOL);
        self.emit(Op::ICmp(predicate), ty, &[a, b])
    }

    /// A conversion of `value` to `ty`.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.emit(Op::Cast(op), ty, &[value])
    }

    /// A choice between two values of one type.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// The lane of `vector` that `index` chooses at run time.
    pub fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        self.emit(Op::ExtractLane, self.module.types.scalar(self.type_of(vector)), &[vector, index])
    }

    /// `vector` with `lane` in the place that `index` chooses at run time.
    pub fn insert_lane(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        self.emit(Op::InsertLane, self.type_of(vector), &[vector, lane, index])
    }

    /// Part `index` of a composite.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        let ty = self.module.types.part(self.type_of(composite), index.into()).unwrap_or(Type::VOID);
        self.emit(Op::Extract, ty, &[composite, Value::Literal(index)])
    }

    /// `composite` with `part` as its part `index`.
    pub fn insert_part(&mut self, composite: Value, part: Value, index: u32) -> Value {
        self.emit(Op::Insert, self.type_of(composite), &[composite, part, Value::Literal(index)])
    }

    /// Stack memory for one value of type `element`.
    pub fn alloca(&mut self, element: Type, space: AddrSpace, align: Align) -> Value {
        let ty = self.module.pointer_to(element, space);
        self.insert(InstData { element, align: Some(align), ..InstData::new(Op::Alloca, ty) }, &[]).into()
    }

    /// A load that is neither volatile nor atomic.
    pub fn load(&mut self, ty: Type, pointer: Value, align: Option<Align>) -> Value {
        self.insert(InstData { align, ..InstData::new(Op::Load, ty) }, &[pointer]).into()
    }

    /// A store that is neither volatile nor atomic.
    pub fn store(&mut self, pointer: Value, value: Value, align: Option<Align>) -> Inst {
        self.insert(InstData { align, ..InstData::new(Op::Store, Type::VOID) }, &[pointer, value])
    }

    /// A GEP on a scalar pointer with scalar indices.
    pub fn gep(&mut self, flags: Flags, element: Type, pointer: Value, indices: &[Value]) -> Value {
        let mut ty = self.type_of(pointer);
        if let (Some(_), Some(space)) = (self.module.types.pointee(ty), self.module.types.space(ty)) {
            let step = |ty, &index| self.module.types.part(ty, self.module.bits_of(index).unwrap_or(0) as u64);
            let pointee = indices.iter().skip(1).try_fold(element, step).unwrap_or(element);
            ty = self.module.pointer_to(pointee, space);
        }
        let operands: SmallVec<[Value; 8]> = std::iter::once(pointer).chain(indices.iter().copied()).collect();
        self.insert(InstData { flags, element, ..InstData::new(Op::Gep, ty) }, &operands).into()
    }

    /// A direct call, with no attributes or bundles.
    pub fn call(&mut self, callee: Func, arguments: &[Value]) -> Value {
        let data = InstData { element: self.module[callee].ty, ..InstData::new(Op::Call, self.module[callee].result) };
        let operands: SmallVec<[Value; 8]> = std::iter::once(callee.into()).chain(arguments.iter().copied()).collect();
        self.insert(data, &operands).into()
    }
}

#[inline]
fn resolve(replacements: &SecondaryMap<Inst, Option<Value>>, mut value: Value) -> Value {
    while let Some(replacement) = value.inst().and_then(|inst| replacements[inst]) {
        value = replacement;
    }
    value
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !self.removed_any {
            return;
        }
        let function = &mut self.module[self.func];
        for operand in function.all_operands_mut() {
            *operand = resolve(&self.replacements, *operand);
        }
        for inst in function.inst_handles() {
            let is_gone = |operand: &Value| operand.inst().is_some_and(|inst| function.block_of(inst).is_none());
            if function[inst].op == Op::Debug && function.operands(inst).iter().any(is_gone) {
                function.remove(inst);
            }
        }
    }
}
