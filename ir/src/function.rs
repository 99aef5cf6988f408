//! Functions: instructions, and the blocks that they stand in.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};

use crate::pool::Pool;
use crate::{Align, Block, Flags, Inst, Linkage, List, Note, Op, Ordering, Symbol, Type, Value};

/// All that is known of an instruction but its operands and its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstData {
    pub op: Op,
    pub flags: Flags,
    /// The type of the result; void if there is none.
    pub ty: Type,
    /// The type that an alloca, variable, GEP or call states; otherwise void.
    pub element: Type,
    /// Absent if the source states none.
    pub align: Option<Align>,
    /// Present on atomic accesses and fences.
    pub ordering: Option<Ordering>,
    /// The ordering of a compare-exchange that fails.
    pub failure_ordering: Option<Ordering>,
    /// Need not be unique: writers see to that.
    pub name: Symbol,
    pub notes: List<Note>,
}

impl InstData {
    /// An instruction with no flags, name or other details.
    #[inline]
    pub fn new(op: Op, ty: Type) -> InstData {
        InstData {
            op,
            flags: Flags::empty(),
            ty,
            element: Type::VOID,
            align: None,
            ordering: None,
            failure_ordering: None,
            name: Symbol::NONE,
            notes: List::EMPTY,
        }
    }

    /// Whether it must stay even if nothing uses its result.
    pub fn has_effects(&self) -> bool {
        match self.op {
            Op::Load => self.flags.contains(Flags::VOLATILE) || self.ordering.is_some(),
            Op::Intrinsic(intrinsic) => intrinsic.touches_memory(),
            Op::Foreign(_) => self.ty == Type::VOID || self.flags.intersects(Flags::EFFECTFUL | Flags::UNKNOWN),
            Op::Atomic(_) | Op::CompareExchange | Op::Call => true,
            _ => self.ty == Type::VOID,
        }
    }
}

/// An instruction and where it stands. `block` is absent once it is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Node {
    data: InstData,
    operands: List<Value>,
    block: PackedOption<Block>,
    previous: PackedOption<Inst>,
    next: PackedOption<Inst>,
}

/// A basic block. [`Function::insts`] gives its instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BlockData {
    pub name: Symbol,
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
}

/// A parameter of a function. As an operand it is a [`Value::Param`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Param {
    pub ty: Type,
    pub name: Symbol,
    /// SPIR-V's decorations. LLVM's parameter attributes are among the function's notes.
    pub notes: List<Note>,
}

/// A body that the reader did not understand, kept so that it can be written again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unread {
    /// What was outside our subset, in words for the user.
    pub reason: Symbol,
    /// The source. Its operands include every global and function that the body mentions.
    pub source: Note,
}

/// A function's signature, and its body if it has one. Indexing it by a handle gives a block or an instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Symbol,
    /// The function type.
    pub ty: Type,
    /// The type of the function as an operand.
    pub pointer: Type,
    pub result: Type,
    pub params: Vec<Param>,
    pub linkage: Linkage,
    /// SPIR-V's function control mask.
    pub control: u32,
    pub notes: List<Note>,
    pub unread: Option<Unread>,
    /// An intrinsic that the source calls and does not declare. LLVM takes its type from each call, so several
    /// functions can have its name, and none of them is declared when the module is written.
    pub implicit: bool,
    /// No longer part of the module. The record stays, so that other handles keep their meaning.
    pub removed: bool,
    /// The blocks of the body in the order they are written, the entry first. Leaving one out removes it.
    pub order: Vec<Block>,
    blocks: PrimaryMap<Block, BlockData>,
    insts: PrimaryMap<Inst, Node>,
    operands: Pool<Value>,
}

impl Function {
    pub(crate) fn new(
        name: Symbol,
        ty: Type,
        pointer: Type,
        result: Type,
        params: Vec<Param>,
        linkage: Linkage,
    ) -> Function {
        Function {
            name,
            ty,
            pointer,
            result,
            params,
            linkage,
            control: 0,
            notes: List::EMPTY,
            unread: None,
            implicit: false,
            removed: false,
            order: Vec::new(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            operands: Pool::default(),
        }
    }

    /// Whether it has no body, not even one that is kept as text.
    pub fn is_declaration(&self) -> bool {
        self.order.is_empty() && self.unread.is_none()
    }

    /// The block that runs first; `None` if there is no body, or it was not read.
    pub fn entry(&self) -> Option<Block> {
        self.order.first().copied()
    }

    /// Above the index of every instruction, removed ones too: the size of a side table.
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// Above the index of every block, removed ones too.
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// Makes room for `insts` more instructions of the usual size.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.operands.reserve(insts * 3);
        self.blocks.reserve(insts / 6);
        self.order.reserve(insts / 6);
    }

    /// The instructions of `block`, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    /// Every instruction of the body, in the order written.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.order.iter().flat_map(|&block| self.insts(block))
    }

    /// `None` if the block is empty.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    /// `None` if the block is empty.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.expand()
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].previous.expand()
    }

    /// `None` if the instruction was removed, or is not this function's.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.insts.get(inst)?.block.expand()
    }

    /// The instruction that ends `block`; `None` while the block is unfinished.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.last(block).filter(|&inst| self[inst].op.is_terminator())
    }

    /// The targets of the block's terminator, once for each time it names them.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.terminator(block).map_or(&[][..], |inst| self.operands(inst)).iter().filter_map(|operand| operand.block())
    }

    /// The phis that open `block`.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).filter(|&inst| self[inst].op != Op::Debug).take_while(|&inst| self[inst].op == Op::Phi)
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Value, Block)> {
        self.operands(phi).chunks_exact(2).filter_map(|pair| Some((pair[0], pair[1].block()?)))
    }

    /// The operands of `inst`, in the order that its [`Op`] lists them.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.insts[inst].operands]
    }

    /// The operands of `inst`, for changing some and keeping their number.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        &mut self.operands[self.insts[inst].operands]
    }

    /// The operands of all instructions, removed ones too, for replacing a value everywhere.
    pub fn all_operands_mut(&mut self) -> &mut [Value] {
        self.operands.all_mut()
    }

    /// Replaces all operands of `inst`.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.insts[inst].operands = self.operands.add(operands.iter().copied());
    }

    /// Adds an operand after the others.
    pub fn push_operand(&mut self, inst: Inst, operand: Value) {
        self.insts[inst].operands = self.operands.appended(self.insts[inst].operands, operand);
    }

    /// A block that is not in [`Function::order`] yet.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A new block at the end of the body.
    pub fn append_block(&mut self) -> Block {
        let block = self.new_block();
        self.order.push(block);
        block
    }

    /// An instruction that is in no block yet.
    #[inline]
    pub fn new_inst(&mut self, data: InstData, operands: &[Value]) -> Inst {
        let operands = self.operands.add(operands.iter().copied());
        self.insts.push(Node { data, operands, block: None.into(), previous: None.into(), next: None.into() })
    }

    /// Puts `inst` in `block`, before `next` or else at the end, taking it from where it was.
    #[inline]
    pub fn place(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        self.remove(inst);
        let previous = next.map_or(self.last(block), |next| self.previous(next));
        self.insts[inst].block = block.into();
        self.link(block, previous, Some(inst));
        self.link(block, Some(inst), next);
    }

    /// Takes `inst` out of its block. Its users are the caller's concern.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if let Some(block) = self.insts[inst].block.take() {
            self.link(block, self.previous(inst), self.next(inst));
        }
    }

    #[inline]
    fn link(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        match previous {
            Some(previous) => self.insts[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.insts[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    /// Drops the body, leaving a declaration.
    pub fn clear(&mut self) {
        self.order.clear();
        self.blocks.clear();
        self.insts.clear();
        self.operands = Pool::default();
    }

    /// Every instruction made so far, in the order of making and whether or not it is in a block.
    pub fn inst_handles(&self) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        (0..self.insts.len()).map(Inst::new)
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst].data
    }
}

impl IndexMut<Inst> for Function {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst].data
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
