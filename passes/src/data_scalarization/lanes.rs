//! Lanes that are chosen at run time. The vector is copied to an array, an *indexable temp*, right where it is defined.

use std::ops::Range;

use passproof_ir::{
    CastOp, Dialect, Editor, Flags, Function, Inst, IntOp, IntPredicate, Module, Op, Position, Type, Value, low_bits,
    sign_extend,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Outcome;
use crate::indices::{is_defined, upper_bound};
use crate::retype::{memory_lane, part_of, resized};
use crate::support::{Definitions, in_place_of};

/// The index of an `extractelement` or `insertelement`, unless it is a number.
#[inline]
fn dynamic_index(module: &Module, function: &Function, inst: Inst) -> Option<Value> {
    if !matches!(function[inst].op, Op::ExtractLane | Op::InsertLane) {
        return None;
    }
    function.operands(inst).last().copied().filter(|&index| module.bits_of(index).is_none())
}

/// An instruction to rewrite, with what was known of its index before anything changed.
struct Site {
    inst: Inst,
    is_defined: bool,
    bound: u128,
}

#[derive(Clone)]
struct Temp {
    array: Type,
    /// The type of its elements.
    held_as: Type,
    alloca: Value,
    /// The elements' addresses, in [`Temps::addresses`].
    elements: Range<usize>,
}

#[derive(Default)]
struct Temps {
    of_vector: FxHashMap<Value, Temp>,
    addresses: Vec<Value>,
    /// Where the entry block's allocas end.
    past_allocas: Option<Position>,
    definitions: Definitions,
}

pub fn rewrite(editor: &mut Editor, outcome: &mut Outcome) {
    let (module, function) = (&*editor.module, editor.function());
    let site = |inst| {
        let index = dynamic_index(module, function, inst)?;
        Some(Site {
            inst,
            is_defined: is_defined(module, function, index),
            bound: upper_bound(module, function, index),
        })
    };
    let sites: SmallVec<[Site; 8]> = function.all_insts().filter_map(site).collect();
    // Without `freeze`, nothing makes a safe address of an index that may be poison.
    let can_freeze = module.dialect == Dialect::Llvm;
    let mut temps = Temps::default();
    let vectors: SmallVec<[Option<Temp>; 8]> = (sites.iter())
        .map(|site| (can_freeze || site.is_defined).then(|| temps.holding(editor, editor.operand(site.inst, 0))))
        .collect();

    for (site, temp) in sites.iter().zip(vectors) {
        let (data, operands) = (editor.function()[site.inst], editor.operands(site.inst));
        let (rewrite, value) = in_place_of(editor, site.inst, |editor| match (temp, &operands[..]) {
            (Some(temp), &[_, lane, index]) => {
                let address = address(editor, &temp, site, index);
                ("dynamic insert", insert(editor, &temps.addresses[temp.elements], data.ty, address, lane))
            }
            (Some(temp), _) => {
                let address = address(editor, &temp, site, operands[1]);
                let lane = load(editor, temp.held_as, address);
                ("dynamic extract", resized(editor, lane, data.ty))
            }
            (None, _) => ("lane by selects", select_lanes(editor, site, &operands)),
        });
        if value.inst().is_some_and(|inst| editor.function()[inst].name.is_none()) {
            editor.named(value, data.name);
        }
        editor.replace(site.inst, value);
        outcome.fired(rewrite);
    }
}

impl Temps {
    fn holding(&mut self, editor: &mut Editor, vector: Value) -> Temp {
        if let Some(temp) = self.of_vector.get(&vector) {
            return temp.clone();
        }
        let ty = editor.type_of(vector);
        let types = &mut editor.module.types;
        let (held_as, len) = (memory_lane(types.scalar(ty)), types.vector_len(ty).unwrap_or(0));
        let array = types.array(held_as, len.into());
        let (space, align) = (types.layout().alloca_space, types.preferred_align(array));
        editor.position = self.past_allocas.or_else(|| editor.after_allocas().position);
        let alloca = editor.alloca(array, space, align);

        if let Value::Inst(inst) = vector {
            self.definitions.move_past(editor, inst);
        }
        let first = self.addresses.len();
        for index in 0..len {
            let lane = part_of(editor, vector, index);
            let (lane, index) = (resized(editor, lane, held_as), editor.module.int(Type::I32, index.into()));
            let address = element(editor, array, alloca, index);
            store(editor, address, lane);
            self.addresses.push(address);
        }
        self.past_allocas = alloca.inst().and_then(|alloca| editor.after(alloca).position);
        let temp = Temp { array, held_as, alloca, elements: first..self.addresses.len() };
        self.of_vector.insert(vector, temp.clone());
        temp
    }
}

fn element(editor: &mut Editor, array: Type, alloca: Value, index: Value) -> Value {
    let zero = editor.module.zero(Type::I32);
    editor.gep(Flags::INBOUNDS, array, alloca, &[zero, index])
}

fn load(editor: &mut Editor, ty: Type, address: Value) -> Value {
    editor.load(ty, address, Some(editor.module.types.align(ty)))
}

fn store(editor: &mut Editor, address: Value, value: Value) {
    editor.store(address, value, Some(editor.module.types.align(editor.type_of(value))));
}

/// The address of the chosen lane. A bad lane index only gives poison, but a bad address is undefined behaviour, so
/// any index that may be poison or too large is brought into range. It is also unsigned, where a GEP's is signed.
fn address(editor: &mut Editor, temp: &Temp, site: &Site, mut index: Value) -> Value {
    let (ty, len) = (editor.type_of(index), temp.elements.len() as u128);
    let bits = editor.module.types.bits(ty) as u32;
    let mut bound = site.bound;
    if !site.is_defined {
        index = editor.emit(Op::Freeze, ty, &[index]);
        bound = low_bits(u128::MAX, bits);
    }
    if bound >= len {
        bound = len - 1;
        let last = editor.module.bits(ty, bound);
        index = if len.is_power_of_two() {
            editor.int(IntOp::And, index, last)
        } else {
            let is_inside = editor.icmp(IntPredicate::Ult, index, last);
            editor.select(is_inside, index, last)
        };
    }
    if sign_extend(bound, bits) < 0 {
        index = editor.cast(CastOp::ZExt, index, if bits < 32 { Type::I32 } else { Type::I64 });
    }
    element(editor, temp.array, temp.alloca, index)
}

/// Reads the temp with `lane` at `address`, and then restores it for the vector's other users.
fn insert(editor: &mut Editor, elements: &[Value], ty: Type, address: Value, lane: Value) -> Value {
    let lane_type = editor.type_of(lane);
    let held_as = memory_lane(lane_type);
    let saved = load(editor, held_as, address);
    let lane = resized(editor, lane, held_as);
    store(editor, address, lane);
    let mut vector = editor.module.poison(ty);
    for (index, &element) in elements.iter().enumerate() {
        let lane = load(editor, held_as, element);
        let (lane, index) = (resized(editor, lane, lane_type), editor.module.int(Type::I32, index as i64));
        vector = editor.insert_lane(vector, lane, index);
    }
    store(editor, address, saved);
    vector
}

/// Compares the index with each lane's number. Poison in it reaches the result and does no other harm.
fn select_lanes(editor: &mut Editor, site: &Site, operands: &[Value]) -> Value {
    let (vector, index) = (operands[0], operands[operands.len() - 1]);
    let len = editor.module.types.vector_len(editor.type_of(vector)).unwrap_or(0);
    let lanes = (0..len).take_while(|&number| u128::from(number) <= site.bound);
    let choose = |editor: &mut Editor, number: u32, if_chosen, otherwise| {
        let number = editor.module.bits(editor.type_of(index), number.into());
        let is_chosen = editor.icmp(IntPredicate::Eq, index, number);
        editor.select(is_chosen, if_chosen, otherwise)
    };
    if let &[_, inserted, _] = operands {
        return lanes.fold(vector, |result, number| {
            let old = part_of(editor, vector, number);
            let (lane, number) = (choose(editor, number, inserted, old), editor.module.int(Type::I32, number.into()));
            editor.insert_lane(result, lane, number)
        });
    }
    let first = part_of(editor, vector, 0);
    lanes.skip(1).fold(first, |result, number| {
        let lane = part_of(editor, vector, number);
        choose(editor, number, lane, result)
    })
}
