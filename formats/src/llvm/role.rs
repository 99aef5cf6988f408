//! Where the text of a verbatim note goes.

use passproof_ir::NoteKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// An entity of its own at the top of the file: `source_filename`, a comdat, module assembly.
    Line,
    /// All of a function or global that is outside our subset.
    Definition,
    /// A word before the type of a global, function or call: `dso_local`, a calling convention.
    Prefix,
    /// `unnamed_addr` after a function's parameters.
    Suffix,
    /// A clause that ends a global or a function's header: `section "x"`.
    Clause,
    /// `tail`, `musttail` or `notail`.
    Tail,
    /// The `syncscope` of an atomic instruction.
    Scope,
    /// Marks the `.inline` form of `llvm.memcpy` or `llvm.memset`.
    Inline,
    /// A metadata node that has a number: `!DILocation(…)`.
    Node,
    /// A metadata node that is written where it is used: `!DIExpression()`.
    InlineNode,
    /// A constant with its type, in a field of a node.
    Field,
    /// The contents of an attribute group that verbatim text names.
    Group,
    /// A type outside our subset.
    Type,
    /// `target("name", …)`. The operands are the name and the parameters.
    TargetType,
}

impl Role {
    pub(super) fn kind(self) -> NoteKind {
        NoteKind::Verbatim { role: self as u8 }
    }
}
