//! The blocks of a function.

use passproof_ir::{Block, Flags, InstData, NoteKind, Op, Type};

use super::Parser;
use super::cursor::Result;
use super::lexer::Kind;
use super::verbatim::Extent;
use crate::llvm::words::PRECISE;

/// A little less than LLVM prints for the usual instruction.
const BYTES_PER_INST: usize = 44;

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Result<()> {
        let insts = self.input.bytes_left() / BYTES_PER_INST;
        self.function_mut().reserve(insts.min(1 << 21));
        self.input.expect(b'{')?;
        loop {
            let label = (self.input.token.kind == Kind::Label).then(|| self.input.take());
            let block = self.define_block(label)?;
            while !self.statement(block)?.is_terminator() {}
            while self.input.eat_word("uselistorder") {
                if self.input.eat_word("label") { self.block().map(drop) } else { self.typed_value().map(drop) }?;
                self.input.expect(b',')?;
                self.input.skip(b'{', b'}')?;
            }
            if self.input.eat(b'}') {
                return self.leave();
            }
        }
    }

    #[inline]
    fn statement(&mut self, block: Block) -> Result<Op> {
        self.operands.clear();
        let mut name = None;
        let mut data = match self.input.token.kind {
            Kind::Local => {
                name = Some(self.input.take());
                self.input.expect(b'=')?;
                self.instruction()?
            }
            Kind::Hash if self.input.token.text.starts_with("#dbg_") => {
                self.operands = self.pieces(Extent::DebugRecord)?;
                InstData::new(Op::Debug, Type::VOID)
            }
            Kind::Label | Kind::Mark(b'}') => {
                return Err(self.input.token.invalid("the block before this does not end in a terminator"));
            }
            _ => self.instruction()?,
        };
        if let Some(what) = self.foreign {
            return Err(self.unsupported(what));
        }
        self.trailing_attachments()?;
        if !self.notes.is_empty() {
            self.take_notes(&mut data);
        }
        self.define_inst(name, data, block)?;
        Ok(data.op)
    }

    fn take_notes(&mut self, data: &mut InstData) {
        let module = &mut self.module;
        if matches!(data.op, Op::Call | Op::Intrinsic(_)) {
            let count = self.notes.len();
            self.notes.retain(|&note| !matches!(module.notes[note].kind, NoteKind::Attachment(name) if &module.symbols[name] == PRECISE));
            data.flags.set(Flags::PRECISE, self.notes.len() < count);
        }
        data.notes = module.notes.list(self.notes.drain(..));
    }
}
