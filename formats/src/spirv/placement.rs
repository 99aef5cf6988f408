//! Where a debug instruction stood. The IR has instructions only in blocks, so the others open the nearest block.

use passproof_ir::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    InBlock,
    BeforeLabel,
    BeforeFunctionEnd,
    BeforeParam(u8),
}

impl Placement {
    /// The first operand of a debug instruction, which is just its opcode if it stands in its block.
    pub fn with_opcode(self, opcode: u16) -> Value {
        let code = match self {
            Placement::InBlock => 0,
            Placement::BeforeLabel => 1,
            Placement::BeforeFunctionEnd => 2,
            Placement::BeforeParam(index) => 3 + u32::from(index),
        };
        Value::Literal(code << 16 | u32::from(opcode))
    }

    pub fn of(operands: &[Value]) -> Placement {
        match operands.first().and_then(|first| first.literal()).unwrap_or(0) >> 16 {
            0 => Placement::InBlock,
            1 => Placement::BeforeLabel,
            2 => Placement::BeforeFunctionEnd,
            code => Placement::BeforeParam((code - 3) as u8),
        }
    }
}
