//! Wrong rewrites of the kinds that optimizers make, to measure how soon fuzzing catches one.

use ::spirv::Op;
use regex_lite::Regex;

/// A name, a pattern in LLVM IR text, and what replaces each match.
pub const LLVM: &[(&str, &str, &str)] = &[
    ("unsigned-division", "= sdiv ", "= udiv "),
    ("unsigned-remainder", "= srem ", "= urem "),
    ("logical-shift", "= ashr ", "= lshr "),
    ("zero-extension", "= sext ", "= zext "),
    ("unsigned-comparison", "icmp slt ", "icmp ult "),
    ("unsigned-conversion", "= sitofp ", "= uitofp "),
    ("unsigned-maximum", r"(= call .*@llvm\.)smax\.", "${1}umax."),
    ("maximum-for-minimum", r"(= call .*@llvm\.)smin\.", "${1}smax."),
    ("minimum-for-maximum", r"(= call .*@llvm\.)umax\.", "${1}umin."),
    ("strict-comparison", "icmp ule ", "icmp ult "),
    ("ordered-comparison", "fcmp ult ", "fcmp olt "),
    ("added-nsw", "= add (i|<)", "= add nsw $1"),
    ("added-nuw", "= shl (i|<)", "= shl nuw $1"),
    ("added-exact", "= lshr (i|<)", "= lshr exact $1"),
    ("added-disjoint", "= or (i|<)", "= or disjoint $1"),
    ("added-nnan", "= fmul (float|<)", "= fmul nnan $1"),
    ("wrong-lane-read", r"(?m)(= extractelement .*, i\d+) 1$", "$1 0"),
    ("wrong-lane-written", r"(?m)(= insertelement .*, i\d+) 1$", "$1 0"),
    ("wrong-shuffle-mask", r"(?m)(= shufflevector .*> <i32) 1(, [^<]*>)$", "$1 0$2"),
    ("dropped-store", r"(?m)^ *store i16 .*$", ""),
    ("dropped-volatile", "store volatile ", "store "),
    ("dropped-freeze", r"(?m)= freeze (i\d+) (.*)$", "= bitcast $1 $2 to $1"),
    ("dropped-switch-case", r"(?m)(switch .*\[\n *i\d+) -?\d+(, label)", "$1 113$2"),
    ("swapped-switch-targets", r"(switch .*\[\n *i\d+ -?\d+, )(label \S+)(\n *i\d+ -?\d+, )(label \S+)", "$1$4$3$2"),
    ("raised-alignment", r"(?m)(= load .*), align 4$", "$1, align 16"),
    ("swapped-subtraction", r"(?m)= sub (i\d+) (\S+), (\S+)$", "= sub $1 $3, $2"),
    ("swapped-select", r"(?m)(= select i1 \S+), (i\d+ \S+), (i\d+ \S+)$", "$1, $3, $2"),
    ("swapped-branch", r"(br i1 \S+), (label [^\s,]+), (label [^\s,]+)", "$1, $3, $2"),
    ("float-subtraction", "= fadd ", "= fsub "),
];

/// A change to one SPIR-V instruction, given as the words after its first.
pub enum Edit {
    Opcode(Op),
    Drop,
    Swap(usize, usize),
    /// Keeps this many words.
    Truncate(usize),
    /// Makes the word at this place 0 if it is 1.
    OneToZero(usize),
    /// Sends a switch's last case to its default.
    DropLastCase,
}

/// A name, the instruction that it is about, and what happens to each.
pub const SPIRV: &[(&str, Op, Edit)] = &[
    ("subtraction", Op::IAdd, Edit::Opcode(Op::ISub)),
    ("float-subtraction", Op::FAdd, Edit::Opcode(Op::FSub)),
    ("signed-division", Op::UDiv, Edit::Opcode(Op::SDiv)),
    ("remainder-for-modulus", Op::UMod, Edit::Opcode(Op::SRem)),
    ("logical-shift", Op::ShiftRightArithmetic, Edit::Opcode(Op::ShiftRightLogical)),
    ("unsigned-comparison", Op::SLessThan, Edit::Opcode(Op::ULessThan)),
    ("strict-comparison", Op::ULessThanEqual, Edit::Opcode(Op::ULessThan)),
    ("sign-extension", Op::UConvert, Edit::Opcode(Op::SConvert)),
    ("unsigned-conversion", Op::ConvertSToF, Edit::Opcode(Op::ConvertUToF)),
    ("unsigned-bit-field", Op::BitFieldSExtract, Edit::Opcode(Op::BitFieldUExtract)),
    ("or-for-xor", Op::BitwiseXor, Edit::Opcode(Op::BitwiseOr)),
    ("or-for-and", Op::LogicalAnd, Edit::Opcode(Op::LogicalOr)),
    ("any-for-all", Op::All, Edit::Opcode(Op::Any)),
    ("atomic-subtraction", Op::AtomicIAdd, Edit::Opcode(Op::AtomicISub)),
    ("dropped-initializer", Op::Variable, Edit::Truncate(3)),
    ("dropped-barrier", Op::ControlBarrier, Edit::Drop),
    ("dropped-copy", Op::CopyMemory, Edit::Drop),
    ("dropped-switch-case", Op::Switch, Edit::DropLastCase),
    ("swapped-subtraction", Op::ISub, Edit::Swap(2, 3)),
    ("swapped-select", Op::Select, Edit::Swap(3, 4)),
    ("swapped-branch", Op::BranchConditional, Edit::Swap(1, 2)),
    ("wrong-shuffle-mask", Op::VectorShuffle, Edit::OneToZero(4)),
];

/// `module` with the rewrite called `name`; `None` if its format has none of that name.
pub fn plant(name: &str, module: &[u8]) -> Option<Vec<u8>> {
    if module.starts_with(&::spirv::MAGIC_NUMBER.to_le_bytes()) {
        let (_, op, edit) = SPIRV.iter().find(|row| row.0 == name)?;
        let words: Vec<_> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        return Some(edited(&words, *op, edit).into_iter().flat_map(u32::to_le_bytes).collect());
    }
    let (_, pattern, replacement) = LLVM.iter().find(|row| row.0 == name)?;
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    Some(pattern.replace_all(str::from_utf8(module).ok()?, *replacement).into_owned().into_bytes())
}

fn edited(words: &[u32], op: Op, edit: &Edit) -> Vec<u32> {
    const HEADER: usize = 5;
    let (mut output, mut rest) = (words[..HEADER].to_vec(), &words[HEADER..]);
    while let Some(first) = rest.first() {
        let (mut opcode, mut operands) = (first & 0xffff, rest[1..*first as usize >> 16].to_vec());
        rest = &rest[operands.len() + 1..];
        match *edit {
            _ if opcode != op as u32 => {}
            Edit::Opcode(other) => opcode = other as u32,
            Edit::Drop => continue,
            Edit::Swap(a, b) => operands.swap(a, b),
            Edit::Truncate(length) => operands.truncate(length),
            Edit::OneToZero(place) => operands[place] *= u32::from(operands[place] != 1),
            Edit::DropLastCase => *operands.last_mut().expect("a switch has a default") = operands[1],
        }
        output.push((operands.len() as u32 + 1) << 16 | opcode);
        output.extend(operands);
    }
    output
}
