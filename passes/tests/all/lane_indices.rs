//! Which lane indices are frozen, and which are clamped.

use passproof_ir::Op;
use passproof_passes::Pass;

use crate::parse;

/// The guards that `%i` gets as an index into five lanes. `%good` is neither poison nor `undef`, and `%any` may be.
fn guards(code: &str) -> (bool, bool) {
    let mut module = parse(&format!(
        "declare i32 @get()
         define i8 @f(<5 x i8> %v, i32 noundef %good, i32 %any, ptr %p, i1 noundef %c, i2 noundef %two) {{
           {code}
           %r = extractelement <5 x i8> %v, i32 %i
           ret i8 %r
         }}"
    ));
    let func = module.find_func("f").unwrap();
    let first_new = module[func].inst_bound();
    "dxil-data-scalarization".parse::<Pass>().unwrap().run(&mut module);
    let adds = |op| module[func].inst_handles().skip(first_new).any(|inst| module[func][inst].op == op);
    (adds(Op::Freeze), adds(Op::Select))
}

#[test]
fn an_index_is_clamped_unless_it_is_below_the_length() {
    let pairs = [
        ("%i = and i32 %good, 4", "%i = and i32 %good, 5"),
        ("%i = urem i32 %good, 5", "%i = urem i32 %good, 6"),
        ("%i = lshr i32 %good, 30", "%i = lshr i32 %good, 29"),
        ("%i = select i1 %c, i32 4, i32 0", "%i = select i1 %c, i32 4, i32 5"),
        ("%i = zext i2 %two to i32", "%i = sext i2 %two to i32"),
        ("%n = and i2 %two, 1\n%i = sext i2 %n to i32", "%n = and i2 %two, 2\n%i = sext i2 %n to i32"),
        ("%n = and i32 %good, 3\n%i = add i32 %n, 1", "%n = and i32 %good, 3\n%i = add i32 %n, 2"),
        ("%n = and i32 %good, 1\n%i = mul i32 %n, 4", "%n = and i32 %good, 2\n%i = mul i32 %n, 3"),
    ];
    for (below, not_below) in pairs {
        assert_eq!(guards(below), (false, false), "{below}");
        assert_eq!(guards(not_below), (false, true), "{not_below}");
    }
}

#[test]
fn an_index_is_frozen_unless_it_is_defined() {
    let pairs = [
        ("%i = and i32 %good, 1", "%i = and i32 %any, 1"),
        ("%i = add i32 %good, 1", "%i = add nsw i32 %good, 1"),
        ("%i = shl i32 %good, 31", "%i = shl i32 %good, 32"),
        ("%i = ashr i32 %good, 1", "%i = ashr i32 %any, 1"),
        ("%i = freeze i32 %any", "%i = xor i32 %good, undef"),
        ("%i = load i32, ptr %p, !noundef !{}", "%i = load i32, ptr %p"),
        ("%i = call noundef i32 @get()", "%i = call i32 @get()"),
    ];
    for (defined, doubtful) in pairs {
        assert!(!guards(defined).0, "{defined}");
        assert_eq!(guards(doubtful), (true, true), "{doubtful}");
    }
}
