//! Each rewrite at every lane type, width and index type.

use passproof_ir::{ConstKind, Flags, Op, Type, Value};

use crate::Template;
use crate::sketch::{INTEGERS, Layout, Scalar, Sketch, default_layout, layouts, scalars, template};

pub fn all() -> Vec<Template> {
    let mut all = Vec::new();
    for lane in scalars() {
        for len in [1, 2, 3, 4, 8] {
            all.extend(INTEGERS.into_iter().flat_map(|index| dynamic_lanes(lane, len, index)));
        }
        for len in 1..=4 {
            all.extend(layouts().flat_map(|layout| objects(lane, len, &layout)));
        }
        all.extend(moved_bytes(lane));
    }
    all
}

fn dynamic_lanes((lane, name): Scalar, len: u32, (index, index_name): Scalar) -> [Template; 2] {
    [("dynamic extract", false), ("dynamic insert", true)].map(|(rewrite, inserts)| {
        template(rewrite, format!("<{len} x {name}>, {index_name} index"), &default_layout(), |s| {
            let ty = s.module.types.vector(lane, len);
            let (vector, index) = (s.param(ty), s.param(index));
            if !inserts {
                return s.extract_lane(vector, index);
            }
            let value = s.param(lane);
            s.insert_lane(vector, value, index)
        })
    })
}

/// Stores a vector to one of two in an object, and returns the second.
fn store_and_load(s: &mut Sketch, vector: Type, index: Type, is_global: bool) -> Value {
    let array = s.module.types.array(vector, 2);
    let (object, index, one) = (s.object(array, is_global), s.zero_or_one(index), s.number(1));
    let (target, source) = (s.part_address(array, object, &[index]), s.part_address(array, object, &[one]));
    s.store_param(vector, target, None);
    s.load(vector, source, None)
}

fn objects((lane, name): Scalar, len: u32, layout: &Layout) -> Vec<Template> {
    let mut all = Vec::new();
    for (rewrite, is_global) in [("global", true), ("alloca", false)] {
        for (index, index_name) in INTEGERS {
            all.push(template(rewrite, format!("[2 x <{len} x {name}>], {index_name} index"), layout, |s| {
                let vector = s.module.types.vector(lane, len);
                store_and_load(s, vector, index, is_global)
            }));
        }
        all.push(template(rewrite, format!("{{ i8, <{len} x {name}>, i8 }}"), layout, |s| {
            let vector = s.module.types.vector(lane, len);
            let whole = s.module.types.structure(&[Type::I8, vector, Type::I8], false);
            let (object, one) = (s.object(whole, is_global), s.number(1));
            let member = s.part_address(whole, object, &[one]);
            s.store_param(vector, member, None);
            s.load(whole, object, None)
        }));
    }
    all.push(template("constant GEP", format!("[2 x [2 x <{len} x {name}>]]"), layout, |s| {
        let vector = s.module.types.vector(lane, len);
        let row = s.module.types.array(vector, 2);
        let whole = s.module.types.array(row, 2);
        let (object, zero, one) = (s.object(whole, true), s.number(0), s.number(1));
        let address = [whole, row].into_iter().fold(object, |base, element| {
            let kind = ConstKind::Expr { op: Op::Gep, flags: Flags::INBOUNDS, element };
            s.module.consts.intern(Type::PTR, kind, &[base, zero, one]).into()
        });
        s.load(vector, address, None)
    }));
    all
}

/// The rewrites that only padding calls for, so on three lanes under the default layout.
fn moved_bytes((lane, name): Scalar) -> Vec<Template> {
    let layout = &default_layout();
    let types = |s: &mut Sketch| {
        let vector = s.module.types.vector(lane, 3);
        (vector, s.module.types.array(vector, 2))
    };
    let instance = || format!("[2 x <3 x {name}>]");
    let mut all = Vec::new();
    for (rewrite, is_global) in [("padded global", true), ("padded alloca", false)] {
        all.push(template(rewrite, instance(), layout, |s| {
            let (vector, array) = types(s);
            let (first, second) = (s.object(array, is_global), s.object(array, is_global));
            let (condition, one) = (s.param(Type::BOOL), s.number(1));
            let either = s.select(condition, first, second);
            let target = s.part_address(array, either, &[one]);
            s.store_param(vector, target, None);
            s.load(array, first, None)
        }));
    }
    all.push(template("byte offset", instance(), layout, |s| {
        let (vector, array) = types(s);
        let (object, offset) = (s.object(array, true), s.module.types.size(vector));
        let offset = s.number(offset as i64);
        let second = s.gep(Flags::INBOUNDS, Type::I8, object, &[offset]);
        s.load(vector, second, None)
    }));
    all.push(template("access in parts", instance(), layout, |s| {
        let (_, array) = types(s);
        let object = s.object(array, false);
        s.store_param(array, object, None);
        s.load(array, object, None)
    }));
    for (index, index_name) in INTEGERS {
        let instance = format!("<3 x {name}> in a caller's buffer, {index_name} index");
        all.push(template("GEP with old offsets", instance, layout, |s| {
            let ((vector, _), buffer, index) = (types(s), s.param(Type::PTR), s.param(index));
            let address = s.gep(Flags::empty(), vector, buffer, &[index]);
            s.load(lane, address, None)
        }));
    }
    all
}
