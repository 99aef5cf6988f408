//! Each rewrite at every element type and index type.

use passproof_ir::{AddrSpace, Flags, Op, Type, Value};

use crate::Template;
use crate::sketch::{INTEGERS, Layout, Scalar, Sketch, layouts, scalars, template};

pub fn all() -> Vec<Template> {
    let mut all = Vec::new();
    for layout in layouts() {
        for element in scalars() {
            all.extend(values(element, &layout));
            all.extend(INTEGERS.into_iter().flat_map(|index| objects(element, index, &layout)));
        }
    }
    all
}

/// `[0 x T]`, and `{ T, [0 x T], [2 x T] }`.
fn types(s: &mut Sketch, element: Type) -> (Type, Type) {
    let (empty, pair) = (s.module.types.array(element, 0), s.module.types.array(element, 2));
    (empty, s.module.types.structure(&[element, empty, pair], false))
}

fn values((element, name): Scalar, layout: &Layout) -> Vec<Template> {
    type Source = fn(&mut Sketch, Type, Value) -> Value;
    let sources: [(&str, Source); 8] = [
        ("insertvalue", |s, empty, _| s.param(empty)),
        ("load", |s, empty, _| {
            let pointer = s.param(Type::PTR);
            s.load(empty, pointer, None)
        }),
        ("store", |s, empty, _| {
            let pointer = s.param(Type::PTR);
            s.store_param(empty, pointer, None);
            s.module.zero(empty)
        }),
        ("empty alloca", |s, empty, _| {
            let align = s.module.types.align(empty);
            let alloca = s.alloca(empty, AddrSpace(0), align);
            s.load(empty, alloca, None)
        }),
        ("extractvalue", |s, _, whole| s.extract(whole, 1)),
        ("freeze", |s, empty, _| {
            let value = s.param(empty);
            s.emit(Op::Freeze, empty, &[value])
        }),
        ("select", |s, empty, _| {
            let (condition, first, second) = (s.param(Type::BOOL), s.param(empty), s.param(empty));
            s.select(condition, first, second)
        }),
        ("phi", |s, empty, _| {
            let (condition, first, second) = (s.param(Type::BOOL), s.param(empty), s.param(empty));
            let [from, taken] = s.when(condition, |_| {});
            s.emit(Op::Phi, empty, &[first, from, second, taken])
        }),
    ];
    let with_source = |(rewrite, source): (&'static str, Source)| {
        template(rewrite, format!("[0 x {name}]"), layout, |s| {
            let (empty, whole) = types(s, element);
            let whole = s.param(whole);
            let nothing = source(s, empty, whole);
            s.insert_part(whole, nothing, 1)
        })
    };
    let struct_value = template("struct value", format!("{{ {name}, [0 x {name}], [2 x {name}] }}"), layout, |s| {
        let ((_, whole), pointer, first) = (types(s, element), s.param(Type::PTR), s.param(element));
        let old = s.load(whole, pointer, None);
        let new = s.insert_part(old, first, 0);
        s.store(pointer, new, None);
        s.extract(old, 2)
    });
    sources.into_iter().map(with_source).chain([struct_value]).collect()
}

fn objects((element, name): Scalar, (index, index_name): Scalar, layout: &Layout) -> Vec<Template> {
    // An index into the empty member reaches the one behind it, so no byte of such an object may move.
    let cases = [("global", true, 2), ("alloca", false, 2), ("padded global", true, 1), ("padded alloca", false, 1)];
    let instance = || format!("{{ {name}, [0 x {name}], [2 x {name}] }}, {index_name} index");
    let object = |(rewrite, is_global, member)| {
        template(rewrite, instance(), layout, |s| {
            let (_, whole) = types(s, element);
            let (object, index) = (s.object(whole, is_global), s.zero_or_one(index));
            let [member, one, two] = [member, 1, 2].map(|number| s.number(number));
            let (target, source) =
                (s.part_address(whole, object, &[member, index]), s.part_address(whole, object, &[two, one]));
            s.store_param(element, target, None);
            s.load(element, source, None)
        })
    };
    let in_buffer = template("GEP with old offsets", format!("[0 x {name}], {index_name} index"), layout, |s| {
        let ((empty, _), buffer, index, zero) = (types(s, element), s.param(Type::PTR), s.param(index), s.number(0));
        let address = s.gep(Flags::empty(), empty, buffer, &[zero, index]);
        s.load(element, address, None)
    });
    cases.into_iter().map(object).chain([in_buffer]).collect()
}
