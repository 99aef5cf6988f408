//! Rewrites the allocas, GEPs and accesses of one function.

use passproof_ir::{
    Align, CastOp, ConstKind, Editor, EntityRef, Flags, Inst, InstData, Module, Op, Symbol, Type, TypeKind, Value,
};
use smallvec::SmallVec;

use super::shapes::{Shapes, filler, smallest_unit};
use super::spot::{Fit, Route};
use super::trace::Action;
use crate::indices::{Step, steps};
use crate::support::{in_place_of, use_counts};

/// Gives an alloca another type. With typed pointers its users get a cast to the type that they had.
pub fn retype_alloca(editor: &mut Editor, alloca: Inst, element: Type, align: Option<Align>, name: Symbol) {
    let old = editor.function()[alloca];
    let space = editor.module.types.space(old.ty).unwrap_or_default();
    let new = InstData { element, align, name, ty: editor.module.pointer_to(element, space), ..old };
    if new.ty == old.ty {
        editor.function_mut()[alloca] = new;
        return;
    }
    let operands = editor.operands(alloca);
    let pointer = editor.before(alloca).insert(new, &operands).into();
    replace_pointer(editor, alloca, pointer);
}

fn replace_pointer(editor: &mut Editor, old: Inst, new: Value) {
    let new = cast(editor, new, editor.function()[old].ty);
    editor.replace(old, new);
}

/// `pointer` as a value of type `ty`, undoing a cast from that type rather than adding a second.
fn cast(editor: &mut Editor, pointer: Value, ty: Type) -> Value {
    const BITCAST: Op = Op::Cast(CastOp::Bitcast);
    if editor.type_of(pointer) == ty {
        return pointer;
    }
    let source = match (pointer, editor.module.const_kind(pointer)) {
        (Value::Inst(inst), _) if editor.function()[inst].op == BITCAST => Some(editor.operand(inst, 0)),
        (Value::Const(cast), Some(ConstKind::Expr { op: BITCAST, .. })) => Some(editor.module.consts.operands(cast)[0]),
        _ => None,
    };
    source.filter(|&source| editor.type_of(source) == ty).unwrap_or_else(|| editor.cast(CastOp::Bitcast, pointer, ty))
}

/// `pointer` as one to `pointee`. Opaque pointers are that already.
pub fn pointing_to(editor: &mut Editor, pointer: Value, pointee: Type) -> Value {
    let old = editor.type_of(pointer);
    let types = &editor.module.types;
    let Some(space) = types.pointee(old).and(types.space(old)) else { return pointer };
    let new = editor.module.pointer_to(pointee, space);
    let new = editor.module.types.shaped_like(old, new);
    cast(editor, pointer, new)
}

/// A GEP on a pointer of any type, where the pointer and the indices may be vectors.
fn gep(editor: &mut Editor, flags: Flags, element: Type, pointer: Value, indices: &[Value]) -> Value {
    let pointer = pointing_to(editor, pointer, element);
    let result = editor.gep(flags, element, pointer, indices);
    let mut operand_types = indices.iter().chain([&pointer]).map(|&operand| editor.type_of(operand));
    if let (Some(len), Some(inst)) = (operand_types.find_map(|ty| editor.module.types.vector_len(ty)), result.inst()) {
        let lane = editor.module.types.scalar(editor.type_of(result));
        editor.function_mut()[inst].ty = editor.module.types.vector(lane, len);
    }
    result
}

/// Removes the casts from `first_new` on that nothing came to use.
pub fn remove_unused_casts(editor: &mut Editor, first_new: usize) {
    let counts = use_counts(editor.function());
    for inst in (first_new..counts.len()).map(Inst::new) {
        let function = editor.function();
        if counts[inst.index()] == 0 && function[inst].op == Op::Cast(CastOp::Bitcast) {
            editor.replace(inst, editor.operand(inst, 0));
        }
    }
}

/// Carries out what the tracer planned, and names the rewrite if there was anything to do.
pub fn apply(shapes: &Shapes, editor: &mut Editor, inst: Inst, action: Action) -> Option<&'static str> {
    let data = editor.function()[inst];
    let types = &editor.module.types;
    match action {
        Action::Gep(Route::Natural) => {
            let element = Some(shapes.known(types, data.element).ty).filter(|&element| element != data.element)?;
            retype_gep(editor, inst, element);
            Some("GEP")
        }
        Action::Gep(Route::Bytes(bytes)) => {
            let unit = smallest_unit(types)?;
            let index = offset_index(editor.module, Type::I32, bytes / types.size(unit) as i64);
            replace_gep(editor, inst, |editor, base| gep(editor, data.flags, unit, base, &[index]));
            Some("byte offset")
        }
        Action::Access(Fit::Whole, align) => {
            let ty = if data.op == Op::Load { data.ty } else { editor.type_of(editor.operand(inst, 1)) };
            (align < data.align.unwrap_or(types.align(ty))).then(|| {
                editor.function_mut()[inst].align = Some(align);
                "alignment"
            })
        }
        Action::Access(Fit::InParts, align) => {
            in_place_of(editor, inst, |editor| {
                let pointer = editor.operand(inst, 0);
                if data.op == Op::Load {
                    let value = load_parts(shapes, editor, data.ty, pointer, align);
                    let value = editor.named(value, data.name);
                    editor.replace(inst, value);
                } else {
                    store_parts(shapes, editor, editor.operand(inst, 1), pointer, align);
                    editor.remove(inst);
                }
            });
            Some("access in parts")
        }
        Action::Resize(ty) => {
            let stated = editor.module.bits_of(editor.operand(inst, 0))? as u64;
            let count = stated.checked_div(types.size(ty)).filter(|_| stated != u64::MAX)?;
            let size = editor.module.bits(Type::I64, u128::from(count) * u128::from(shapes.new_size(types, ty)));
            editor.function_mut().operands_mut(inst)[0] = size;
            None
        }
    }
}

/// A constant index, or a vector of it if `shape` is one.
fn offset_index(module: &mut Module, shape: Type, index: i64) -> Value {
    let ty = module.types.shaped_like(shape, if i32::try_from(index).is_ok() { Type::I32 } else { Type::I64 });
    module.int(ty, index)
}

fn retype_gep(editor: &mut Editor, inst: Inst, element: Type) {
    let data = editor.function()[inst];
    if editor.module.types.pointee(data.ty).is_none() {
        editor.function_mut()[inst].element = element;
        return;
    }
    let operands = editor.operands(inst);
    replace_gep(editor, inst, |editor, base| gep(editor, data.flags, element, base, &operands[1..]));
}

fn replace_gep(editor: &mut Editor, inst: Inst, emit: impl FnOnce(&mut Editor, Value) -> Value) {
    in_place_of(editor, inst, |editor| {
        let base = editor.operand(inst, 0);
        let address = emit(editor, base);
        if address != base {
            editor.named(address, editor.function()[inst].name);
        }
        replace_pointer(editor, inst, address);
    });
}

/// Takes the unwanted type out of a GEP on memory whose bytes stay where they are.
pub fn keep_offsets(shapes: &mut Shapes, editor: &mut Editor, inst: Inst) -> Option<&'static str> {
    let (data, operands) = (editor.function()[inst], editor.operands(inst));
    let indices = &operands[1..];
    let old: SmallVec<[Step; 8]> = steps(editor.module, data.element, indices).collect();
    let adds_the_same = |module: &Module, element| {
        let mut new = steps(module, element, indices);
        let same = |old: &Step, new: Step| old.bytes == new.bytes && (old.bytes.is_some() || old.stride == new.stride);
        old.iter().all(|old| new.next().is_some_and(|new| same(old, new)))
    };
    let natural = shapes.known(&editor.module.types, data.element).ty;
    if adds_the_same(editor.module, natural) {
        retype_gep(editor, inst, natural);
        return Some("GEP");
    }
    if let Some(padded) = shapes.padded(editor.module, data.element).filter(|&ty| adds_the_same(editor.module, ty)) {
        retype_gep(editor, inst, padded);
        return Some("GEP with old offsets");
    }
    let hops = hops(shapes, editor, &old)?;
    replace_gep(editor, inst, |editor, base| {
        hops.iter().fold(base, |pointer, (element, indices)| gep(editor, data.flags, *element, pointer, indices))
    });
    Some("GEP with old offsets")
}

type Hop = (Type, SmallVec<[Value; 4]>);

/// GEPs that together take `steps`: one for each step within an unwanted type, and one for all the rest.
fn hops(shapes: &mut Shapes, editor: &mut Editor, steps: &[Step]) -> Option<SmallVec<[Hop; 4]>> {
    let mut hops = SmallVec::new();
    for (position, step) in steps.iter().enumerate() {
        let shape = editor.type_of(step.index);
        let module = &mut *editor.module;
        let rest = steps[position + 1..].iter().map(|step| step.index);
        let is_wanted = !shapes.unwanted.is_in(&module.types, step.part);
        if is_wanted && step.stride == Some(module.types.size(step.part)) {
            hops.push((step.part, [step.index].into_iter().chain(rest).collect()));
            break;
        }
        let stays = (step.bytes == Some(0) || step.stride == Some(0)) && module.types.vector_len(shape).is_none();
        if !stays {
            hops.push(hop(shapes, module, step, shape)?);
        }
    }
    Some(hops)
}

fn hop(shapes: &mut Shapes, module: &mut Module, step: &Step, shape: Type) -> Option<Hop> {
    let Some(stride) = step.stride else {
        let bytes = filler(&mut module.types, step.bytes?.try_into().ok()?)?;
        let index = offset_index(module, shape, module.types.part_count(bytes)? as i64);
        return Some((module.types.element(bytes)?, [index].into_iter().collect()));
    };
    let padded = shapes.padded(module, step.part).filter(|&padded| module.types.size(padded) == stride);
    Some((padded.or_else(|| filler(&mut module.types, stride))?, [step.index].into_iter().collect()))
}

/// Visits the parts of a `ty` at `pointer` that hold data, each with its index, its type in memory and its address.
fn for_each_part(
    shapes: &Shapes,
    editor: &mut Editor,
    ty: Type,
    (pointer, align): (Value, Align),
    mut visit: impl FnMut(&mut Editor, u32, Type, (Value, Align)),
) {
    let natural = shapes.known(&editor.module.types, ty).ty;
    let (pointer, zero) = (pointing_to(editor, pointer, natural), editor.module.zero(Type::I32));
    for index in 0..editor.module.types.part_count(ty).unwrap_or(0) {
        let types = &editor.module.types;
        let Some(part) = types.part(ty, index).filter(|&part| types.leaf_count(part) > 0) else { continue };
        let offset = types.members(natural).get(index as usize).map_or(index * types.stride(natural), |m| m.offset);
        let held_as = if part == Type::BOOL { types.part(natural, index).unwrap_or(part) } else { part };
        let position = editor.module.int(Type::I32, index as i64);
        let address = editor.gep(Flags::INBOUNDS, natural, pointer, &[zero, position]);
        visit(editor, index as u32, held_as, (address, align.at_offset(offset)));
    }
}

fn load_parts(shapes: &Shapes, editor: &mut Editor, ty: Type, pointer: Value, align: Align) -> Value {
    if shapes.is_intact(&editor.module.types, ty) {
        let pointer = pointing_to(editor, pointer, ty);
        return editor.load(ty, pointer, Some(align));
    }
    let mut whole = editor.module.poison(ty);
    for_each_part(shapes, editor, ty, (pointer, align), |editor, index, held_as, (address, align)| {
        let part = load_parts(shapes, editor, held_as, address, align);
        whole = match editor.module.types.kind(ty) {
            TypeKind::Vector { element, .. } => {
                let (lane, index) = (resized(editor, part, element), editor.module.int(Type::I32, index.into()));
                editor.insert_lane(whole, lane, index)
            }
            _ => editor.insert_part(whole, part, index),
        };
    });
    whole
}

fn store_parts(shapes: &Shapes, editor: &mut Editor, value: Value, pointer: Value, align: Align) {
    let ty = editor.type_of(value);
    if shapes.is_intact(&editor.module.types, ty) {
        let pointer = pointing_to(editor, pointer, ty);
        editor.store(pointer, value, Some(align));
        return;
    }
    for_each_part(shapes, editor, ty, (pointer, align), |editor, index, held_as, (address, align)| {
        let part = part_of(editor, value, index);
        let part = resized(editor, part, held_as);
        store_parts(shapes, editor, part, address, align);
    });
}

/// A lane or member of `value`, with no instruction if it is a constant.
pub fn part_of(editor: &mut Editor, value: Value, index: u32) -> Value {
    if let Some(part) = editor.module.part_of(value, index.into()) {
        return part;
    }
    if editor.module.types.vector_len(editor.type_of(value)).is_none() {
        return editor.extract(value, index);
    }
    let index = editor.module.int(Type::I64, index.into());
    editor.extract_lane(value, index)
}

/// A boolean as `i32`, or the reverse; any value that has type `ty` already, itself.
pub fn resized(editor: &mut Editor, value: Value, ty: Type) -> Value {
    match editor.module.bits_of(value) {
        _ if editor.type_of(value) == ty => value,
        Some(bits) => editor.module.bits(ty, bits),
        None => editor.cast(if ty == Type::BOOL { CastOp::Trunc } else { CastOp::ZExt }, value, ty),
    }
}
