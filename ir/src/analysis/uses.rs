//! Who uses each value of a function.

use cranelift_entity::EntityRef;

use super::rows::Rows;
use crate::{Function, Inst, Op, Value};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: Inst,
    /// Which operand of `user` it is.
    pub operand: u32,
}

/// The uses of every parameter and instruction of a function.
#[derive(Clone, Debug)]
pub struct Uses {
    params: usize,
    rows: Rows<Use>,
}

impl Uses {
    /// Mentions in debug information are not uses.
    pub fn new(function: &Function) -> Uses {
        let params = function.params.len();
        let mut pairs = Vec::with_capacity(function.inst_bound() * 2);
        function.all_insts().filter(|&user| function[user].op != Op::Debug).for_each(|user| {
            for (operand, &value) in function.operands(user).iter().enumerate() {
                pairs.extend(row(params, value).map(|row| (row as u32, Use { user, operand: operand as u32 })));
            }
        });
        Uses { params, rows: Rows::group(params + function.inst_bound(), &pairs) }
    }

    /// The uses of an instruction or parameter, in the order written. Empty for any other value.
    #[inline]
    pub fn of(&self, value: impl Into<Value>) -> &[Use] {
        row(self.params, value.into()).map_or(&[], |row| self.rows.row(row))
    }
}

fn row(params: usize, value: Value) -> Option<usize> {
    match value {
        Value::Param(index) => Some(index as usize),
        Value::Inst(inst) => Some(params + inst.index()),
        _ => None,
    }
}
