//! Follows every use of the objects whose bytes would move, and plans its rewrite. An object with a use that cannot be
//! followed is *pinned*: its bytes must stay where they are.

use passproof_ir::{
    Align, EntityRef, Flags, Func, Function, Global, Inst, Intrinsic, Module, Op, SecondaryMap, Type, Value,
};

use super::shapes::Shapes;
use super::spot::{Fit, Route, Spot};
use crate::support::{Mentions, derives_pointer};

/// An access of more scalars than this is not worth taking apart.
const MOST_PARTS: u64 = 256;

/// A position in [`Tracer::pinned`].
pub type Object = u32;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Gep(Route),
    /// The address has this alignment in the new layout.
    Access(Fit, Align),
    /// A lifetime marker that states the size of its object, which is of this type.
    Resize(Type),
}

/// What to do to an instruction if an object moves.
#[derive(Clone, Copy, Debug)]
pub struct Planned {
    pub func: Func,
    pub inst: Inst,
    pub object: Object,
    pub action: Action,
}

/// A position in [`Tracer::pointers`], or one of the two marks below.
type Pointer = u32;
const UNSEEN: Pointer = u32::MAX;
/// It is not known to point into an object that may move.
const UNRELATED: Pointer = u32::MAX - 1;

#[derive(Default)]
pub struct Tracer {
    pub pinned: Vec<bool>,
    /// In the order in which the functions were traced.
    pub plan: Vec<Planned>,
    pointers: Vec<(Object, Spot)>,
    globals: SecondaryMap<Global, Option<Pointer>>,
    has_globals: bool,
    /// For the function being traced.
    insts: Vec<Pointer>,
    chain: Vec<Inst>,
    mentions: Mentions,
}

impl Tracer {
    pub fn add_object(&mut self) -> Object {
        self.pinned.push(false);
        self.pinned.len() as Object - 1
    }

    pub fn add_global(&mut self, global: Global, object: Object, start: Spot) {
        self.globals[global] = Some(self.add_pointer(object, start));
        self.has_globals = true;
    }

    fn add_pointer(&mut self, object: Object, spot: Spot) -> Pointer {
        self.pointers.push((object, spot));
        self.pointers.len() as Pointer - 1
    }

    /// Pins the globals that initializers and unread text mention.
    pub fn trace_outside_bodies(&mut self, module: &Module) {
        if self.has_globals {
            let mut mentions = std::mem::take(&mut self.mentions);
            mentions.visit_outside_bodies(module, |address| self.pin_global(address));
            self.mentions = mentions;
        }
    }

    fn pin_global(&mut self, address: Value) {
        if let Value::Global(global) = address
            && let Some(pointer) = self.globals[global]
        {
            self.pinned[self.pointers[pointer as usize].0 as usize] = true;
        }
    }

    pub fn trace(&mut self, shapes: &Shapes, module: &Module, func: Func, allocas: &[(Inst, Object, Spot)]) {
        if allocas.is_empty() && !self.has_globals {
            return;
        }
        let (function, lasting_pointers) = (&module[func], self.pointers.len());
        self.insts.clear();
        self.insts.resize(function.inst_bound(), UNSEEN);
        for &(alloca, object, start) in allocas {
            self.insts[alloca.index()] = self.add_pointer(object, start);
        }
        let mut mentions = std::mem::take(&mut self.mentions);
        for user in function.all_insts().filter(|&user| function[user].op != Op::Debug) {
            let derives = derives_pointer(module, &function[user]);
            if derives {
                self.pointer(shapes, module, func, user.into());
            }
            for (position, &operand) in function.operands(user).iter().enumerate() {
                match operand {
                    Value::Const(_) if self.has_globals => {
                        mentions.visit(module, operand, |address| self.pin_global(address));
                    }
                    Value::Inst(_) | Value::Global(_) if !derives => {
                        let pointer = self.pointer(shapes, module, func, operand);
                        let Some(&(object, spot)) = self.pointers.get(pointer as usize) else { continue };
                        match plan_use(shapes, module, function, user, position, spot) {
                            Ok(action) => {
                                self.plan.extend(action.map(|action| Planned { func, inst: user, object, action }))
                            }
                            Err(Pins) => self.pinned[object as usize] = true,
                        }
                    }
                    _ => {}
                }
            }
        }
        self.mentions = mentions;
        self.pointers.truncate(lasting_pointers);
    }

    /// Traces the GEPs and casts that lead to `value`. Blocks come in any order, and unreachable ones can hold cycles.
    #[inline]
    fn pointer(&mut self, shapes: &Shapes, module: &Module, func: Func, mut value: Value) -> Pointer {
        let function = &module[func];
        let mut pointer = loop {
            match value {
                Value::Global(global) => break self.globals[global].unwrap_or(UNRELATED),
                Value::Inst(inst) if self.insts[inst.index()] != UNSEEN => break self.insts[inst.index()],
                Value::Inst(inst) if derives_pointer(module, &function[inst]) => {
                    self.insts[inst.index()] = UNRELATED;
                    self.chain.push(inst);
                    value = function.operands(inst)[0];
                }
                _ => break UNRELATED,
            }
        };
        while let Some(inst) = self.chain.pop() {
            pointer = self.derive(shapes, module, func, inst, pointer);
            self.insts[inst.index()] = pointer;
        }
        pointer
    }

    fn derive(&mut self, shapes: &Shapes, module: &Module, func: Func, inst: Inst, base: Pointer) -> Pointer {
        let Some(&(object, spot)) = self.pointers.get(base as usize) else { return UNRELATED };
        let function = &module[func];
        let is_scalar = module.types.vector_len(function[inst].ty).is_none();
        if is_scalar && function[inst].op != Op::Gep {
            return base;
        }
        let may_move = is_scalar && !self.pinned[object as usize];
        let Some((spot, route)) = may_move.then(|| spot.follow(shapes, module, function, inst)).flatten() else {
            self.pinned[object as usize] = true;
            return UNRELATED;
        };
        self.plan.push(Planned { func, inst, object, action: Action::Gep(route) });
        self.add_pointer(object, spot)
    }
}

/// The use depends on where the object's bytes are.
struct Pins;

/// What `user`, whose operand at `position` points to `spot`, needs if the object moves.
fn plan_use(
    shapes: &Shapes,
    module: &Module,
    function: &Function,
    user: Inst,
    position: usize,
    spot: Spot,
) -> Result<Option<Action>, Pins> {
    let (data, operands, types) = (&function[user], function.operands(user), &module.types);
    let ty = match data.op {
        Op::Load => data.ty,
        Op::Store | Op::Atomic(_) | Op::CompareExchange if position == 0 => module.type_of(function, operands[1]),
        Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
            let object =
                std::iter::successors(operands[position].inst(), |&inst| function.operands(inst).first()?.inst());
            let alloca = object.take(2).find(|&inst| function[inst].op == Op::Alloca);
            return Ok(alloca.filter(|_| position > 0).map(|alloca| Action::Resize(function[alloca].element)));
        }
        Op::Intrinsic(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) if !spot.moved => {
            let bytes = module.bits_of(operands[2]).and_then(|bytes| bytes.try_into().ok()).ok_or(Pins)?;
            return spot.fit(shapes, types, Type::VOID, bytes).map(|_| None).ok_or(Pins);
        }
        _ => return Err(Pins),
    };
    let fit = spot.fit(shapes, types, ty, types.store_size(ty));
    let fit = fit.or_else(|| spot.starts_array(shapes, types, ty).then_some(Fit::InParts)).ok_or(Pins)?;
    let (is_volatile, is_atomic) = (data.flags.contains(Flags::VOLATILE), data.ordering.is_some());
    let natural_align = Align::covering(types.store_size(ty)).min(data.align.unwrap_or(types.align(ty)));
    let allowed = match fit {
        // A volatile access keeps its address, and an atomic one the alignment that makes it a single operation.
        Fit::Whole => !(is_volatile && spot.moved || is_atomic && spot.align() < natural_align),
        Fit::InParts => !is_volatile && !is_atomic && types.leaf_count(ty) <= MOST_PARTS,
    };
    allowed.then_some(Some(Action::Access(fit, spot.align()))).ok_or(Pins)
}
