//! The names of a function's values and blocks.

use passproof_ir::{Block, Func, Function, Inst, InstData, Op, Symbol, Type, Value};

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Name, Token};

/// Where a name's meaning is kept: a table, and an index in it.
#[derive(Clone, Copy)]
struct Slot {
    numbered: bool,
    index: usize,
    name: Symbol,
}

#[derive(Default)]
pub(super) struct Locals<'s> {
    /// The function being read.
    pub func: Option<Func>,
    /// By symbol and by number. Each entry says whose it is, so that nothing is cleared between functions.
    tables: [Vec<Option<(Func, Value)>>; 2],
    /// The number of the next value or block that is given no name.
    next_number: u32,
    /// What was used before its definition, and where.
    early: Vec<(Value, Token<'s>)>,
}

impl<'s> Parser<'s> {
    pub(super) fn enter(&mut self, func: Func) {
        (self.locals.func, self.locals.next_number) = (Some(func), 0);
        self.locals.early.clear();
    }

    /// Fails if a name that was used has no definition.
    pub(super) fn leave(&mut self) -> Result<()> {
        let function = self.function();
        let is_undefined = |value| match value {
            Value::Inst(inst) => function.block_of(inst).is_none(),
            Value::Block(block) => function.first(block).is_none(),
            _ => false,
        };
        self.locals.early.iter().find(|entry| is_undefined(entry.0)).map_or(Ok(()), |entry| Err(entry.1.undefined()))
    }

    #[inline]
    pub(super) fn function(&self) -> &Function {
        &self.module[self.locals.func.expect("only bodies have local names")]
    }

    #[inline]
    pub(super) fn function_mut(&mut self) -> &mut Function {
        &mut self.module[self.locals.func.expect("only bodies have local names")]
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        match self.locals.func {
            Some(func) => self.module.type_of(&self.module[func], value),
            None => self.module.constant_type(value),
        }
    }

    #[inline(always)]
    fn slot(&mut self, name: Name) -> Slot {
        let named = |name: Symbol| Slot { numbered: false, index: name.index(), name };
        match name {
            Name::Text(text) => named(self.intern(&text)),
            // A number beyond any that dense numbering could have reached by here must not size a table.
            Name::Number(number) if number > 1 << 22 => {
                Slot { name: Symbol::NONE, ..named(self.intern(&format!("\0{number}"))) }
            }
            Name::Number(number) => Slot { numbered: true, index: number as usize, name: Symbol::NONE },
        }
    }

    /// The slot of a definition, which takes the next number if it has no name.
    #[inline]
    fn defined_slot(&mut self, token: Option<Token>) -> Slot {
        let name = token.map(Token::name).filter(|name| !matches!(name, Name::Text(text) if text.is_empty()));
        let name = name.unwrap_or(Name::Number(self.locals.next_number));
        if let Name::Number(number) = name {
            self.locals.next_number = self.locals.next_number.max(number.saturating_add(1));
        }
        self.slot(name)
    }

    #[inline]
    fn meaning(&self, slot: Slot) -> Option<Value> {
        let (owner, value) = (*self.locals.tables[usize::from(slot.numbered)].get(slot.index)?)?;
        (Some(owner) == self.locals.func).then_some(value)
    }

    #[inline]
    fn bind(&mut self, slot: Slot, value: Value) {
        let table = &mut self.locals.tables[usize::from(slot.numbered)];
        if slot.index >= table.len() {
            table.resize(slot.index + 64, None);
        }
        table[slot.index] = self.locals.func.map(|func| (func, value));
    }

    /// A use of a value of type `ty`. A use before the definition makes the instruction that the definition fills.
    #[inline]
    pub(super) fn local(&mut self, ty: Type) -> Result<Value> {
        let token = self.input.take();
        let slot = self.slot(token.name());
        let Some(value) = self.meaning(slot) else {
            let value = self.function_mut().new_inst(InstData::new(Op::Freeze, ty), &[]).into();
            self.bind(slot, value);
            self.locals.early.push((value, token));
            return Ok(value);
        };
        match self.type_of(value) {
            actual if actual == ty => Ok(value),
            Type::VOID => Err(token.invalid(format!("`{}` is a block, not a value", token.shown()))),
            actual => Err(self.mismatch(token, actual, ty)),
        }
    }

    pub(super) fn block(&mut self) -> Result<Value> {
        let token = self.input.expect_kind(Kind::Local, "the name of a block")?;
        let slot = self.slot(token.name());
        match self.meaning(slot) {
            Some(block @ Value::Block(_)) => Ok(block),
            Some(_) => Err(token.invalid(format!("`{}` is a value, not a block", token.shown()))),
            None => {
                let block = self.function_mut().new_block().into();
                self.bind(slot, block);
                self.locals.early.push((block, token));
                Ok(block)
            }
        }
    }

    pub(super) fn define_param(&mut self, token: Option<Token>, index: u32) -> Result<()> {
        let slot = self.defined_slot(token);
        if self.meaning(slot).is_some() {
            return Err(token.unwrap_or(self.input.token).redefined());
        }
        self.bind(slot, Value::Param(index));
        self.function_mut().params[index as usize].name = slot.name;
        Ok(())
    }

    pub(super) fn define_block(&mut self, label: Option<Token>) -> Result<Block> {
        let slot = self.defined_slot(label);
        let block = match self.meaning(slot) {
            None => self.function_mut().new_block(),
            Some(Value::Block(block)) if self.function().first(block).is_none() => block,
            Some(_) => return Err(label.unwrap_or(self.input.token).redefined()),
        };
        self.bind(slot, block.into());
        let function = self.function_mut();
        function[block].name = slot.name;
        function.order.push(block);
        Ok(block)
    }

    /// Makes an instruction of the operands that have been read.
    #[inline]
    pub(super) fn define_inst(&mut self, name: Option<Token>, mut data: InstData, block: Block) -> Result<()> {
        let mut early: Option<Inst> = None;
        let slot = (data.ty != Type::VOID).then(|| self.defined_slot(name));
        let token = name.unwrap_or(self.input.token);
        match slot.and_then(|slot| self.meaning(slot)) {
            None if slot.is_none() && name.is_some() => {
                return Err(token.invalid("this instruction has no result to name"));
            }
            None => {}
            Some(Value::Inst(inst)) if self.function().block_of(inst).is_none() => early = Some(inst),
            Some(_) => return Err(token.redefined()),
        }
        data.name = slot.map_or(Symbol::NONE, |slot| slot.name);
        let function = &mut self.module[self.locals.func.expect("only bodies have local names")];
        let inst = match early {
            None => function.new_inst(data, &self.operands),
            Some(inst) => {
                let used_as = std::mem::replace(&mut function[inst], data).ty;
                if used_as != data.ty {
                    return Err(self.mismatch(token, data.ty, used_as));
                }
                function.set_operands(inst, &self.operands);
                inst
            }
        };
        function.place(inst, block, None);
        if let Some(slot) = slot {
            self.bind(slot, inst.into());
        }
        Ok(())
    }
}
