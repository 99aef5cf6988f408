//! The parts of a call: its arguments, its operand bundles, and the constants that only calls take.
//!
//! The operands of a call are its callee (which an [`Op::Intrinsic`] lacks), its arguments, and then the operands of
//! each bundle. So all of them are uses, and editing needs no special case. A [`NoteKind::Bundle`] among the call's
//! notes gives each bundle's tag and length.

use crate::{ConstKind, InstData, Module, Note, NoteKind, Op, Value};

/// One of LLVM's operand bundles, such as `"convergencectrl"(token %t)` or `"align"(ptr %p, i64 8)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bundle<'m> {
    /// Its name, without the quotes.
    pub tag: &'m str,
    /// What stands in its parentheses.
    pub operands: &'m [Value],
}

impl Bundle<'_> {
    /// The tag of the bundle whose one token says which invocations make a convergent call together.
    pub const CONVERGENCE: &'static str = "convergencectrl";
}

/// The callee of a call of inline assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assembly<'m> {
    /// The words after `asm`, such as `sideeffect`, with a space between each two.
    pub keywords: &'m str,
    /// The target's instructions, with `$0` and so on for the operands.
    pub template: &'m str,
    /// Where each result and argument is to be, and what else the instructions change.
    pub constraints: &'m str,
}

impl Assembly<'_> {
    /// Whether it may do more than its constraints say.
    pub fn has_side_effects(&self) -> bool {
        self.keywords.split(' ').any(|word| word == "sideeffect")
    }
}

impl Module {
    /// The arguments among the `operands` of a call or an intrinsic: all but its callee and its bundles' operands.
    #[inline]
    pub fn arguments<'o>(&self, data: &InstData, operands: &'o [Value]) -> &'o [Value] {
        let end = operands.len().saturating_sub(self.bundled_count(data));
        operands.get(usize::from(data.op == Op::Call)..end).unwrap_or_default()
    }

    /// The operand bundles of a call, in their order. Of the intrinsics only `assume` can have any.
    pub fn bundles<'m>(&'m self, data: &InstData, operands: &'m [Value]) -> impl Iterator<Item = Bundle<'m>> + use<'m> {
        let mut rest = &operands[operands.len().saturating_sub(self.bundled_count(data))..];
        self.notes[data.notes].iter().filter_map(move |&note| match self.notes[note].kind {
            NoteKind::Bundle { tag, len } => {
                Some(Bundle { tag: &self.symbols[tag], operands: rest.split_off(..len as usize)? })
            }
            _ => None,
        })
    }

    /// How many of an instruction's operands belong to bundles.
    #[inline]
    pub(crate) fn bundled_count(&self, data: &InstData) -> usize {
        let len =
            |&note: &Note| if let NoteKind::Bundle { len, .. } = self.notes[note].kind { len as usize } else { 0 };
        self.notes[data.notes].iter().map(len).sum()
    }

    /// The text of a `metadata` argument that is a string, such as `!"round.dynamic"`, or a node of just one string,
    /// as the register of `llvm.read_register` is.
    pub fn metadata_text(&self, argument: Value) -> Option<&str> {
        let mut operands = self.operands_if(argument, ConstKind::Metadata)?;
        if let &[Value::Note(node)] = operands
            && matches!(self.notes[node].kind, NoteKind::Tuple { .. })
        {
            operands = self.notes.operands(node);
        }
        if let &[Value::Text(text)] = operands { Some(&self.symbols[text]) } else { None }
    }

    /// What a callee consists of, if it is inline assembly.
    pub fn assembly(&self, callee: Value) -> Option<Assembly<'_>> {
        let &[Value::Text(keywords), Value::Text(template), Value::Text(constraints)] =
            self.operands_if(callee, ConstKind::Assembly)?
        else {
            return None;
        };
        let [keywords, template, constraints] = [keywords, template, constraints].map(|text| &self.symbols[text]);
        Some(Assembly { keywords, template, constraints })
    }

    fn operands_if(&self, value: Value, kind: ConstKind) -> Option<&[Value]> {
        let constant = value.constant()?;
        (self.consts[constant].kind == kind).then(|| self.consts.operands(constant))
    }
}
