//! What can be wrong with a module, and where.

use std::fmt::Write;

use thiserror::Error;

use crate::{Block, Const, Func, Global, Inst, Module, Symbol, Type};

/// The part of a module in which a problem lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Module,
    Type(Type),
    Const(Const),
    Global(Global),
    Func(Func),
    Block(Func, Block),
    Inst(Func, Inst),
}

/// Operands count from 0, in the order that [`Op`](crate::Op) lists them.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum Problem {
    #[error("operand {0} names something that is not in the module")]
    Dangling(usize),
    #[error("it cannot have {0} operands")]
    OperandCount(usize),
    #[error("operand {operand} must be {expected}")]
    Operand { operand: usize, expected: &'static str },
    #[error("its type must be {0}")]
    Result(&'static str),
    #[error("operand {0} is not defined on every path that leads here")]
    NotDominated(usize),
    #[error("the block does not end in a terminator")]
    NoTerminator,
    #[error("a terminator stands in the middle of a block")]
    EarlyTerminator,
    #[error("a phi follows an instruction that is not one")]
    LatePhi,
    #[error("the phi does not have one value for each predecessor")]
    PhiEdges,
    #[error("the entry block has a predecessor")]
    EntryPredecessor,
    /// Any other rule of the dialect, said as what is wrong.
    #[error("{0}")]
    Rule(&'static str),
}

/// A broken rule, and where it is broken.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{place}: {problem}")]
pub struct Invalid {
    pub site: Site,
    /// The site in words.
    pub place: String,
    pub problem: Problem,
}

impl Site {
    pub(super) fn describe(self, module: &Module) -> String {
        let named = |what: &str, sigil: char, name: Symbol| match &module.symbols[name] {
            "" => format!("an unnamed {what}"),
            name => format!("{what} {sigil}{name}"),
        };
        match self {
            Site::Module => "the module".to_owned(),
            Site::Type(ty) => named("type", '%', module.types.name(ty)),
            Site::Const(constant) => named("constant", '%', module.consts[constant].name),
            Site::Global(global) => named("global", '@', module[global].name),
            Site::Func(func) => named("function", '@', module[func].name),
            Site::Block(func, block) => {
                let (function, place) = (&module[func], Site::Func(func).describe(module));
                let position = function.order.iter().take_while(|&&other| other != block).count() + 1;
                match &module.symbols[function[block].name] {
                    "" => format!("{place}, block {position}"),
                    name => format!("{place}, block %{name}"),
                }
            }
            Site::Inst(func, inst) => {
                let function = &module[func];
                let mut place =
                    function.block_of(inst).map_or(Site::Func(func), |at| Site::Block(func, at)).describe(module);
                let position = std::iter::successors(Some(inst), |&inst| function.previous(inst)).count();
                _ = match &module.symbols[function[inst].name] {
                    "" => write!(place, ", instruction {position} ({:?})", function[inst].op),
                    name => write!(place, ", %{name}"),
                };
                place
            }
        }
    }
}
