//! Calls of the module's own functions. Each function is lowered once, with slots for its parameters and result.

use passproof_ir::{Access, Align, Attribute, Func, Op, Place, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::control::PointerParam;
use super::float::Flushing;
use super::instruction::Operation;
use super::{Lowering, Result, Unsupported, dxil, unsupported};
use crate::program::{Bulk, Exit, Scalar, Span};

/// How many times a cycle of calls is unrolled.
const DEEPEST_RECURSION: u32 = 32;

pub(super) type Values = SmallVec<[Span; 8]>;

/// A copy of a function for one depth of recursion.
struct Instance {
    func: Func,
    depth: u32,
    params: Values,
    result: Span,
    start: u32,
}

#[derive(Default)]
pub(super) struct Calls {
    /// The entry function is the first.
    instances: Vec<Instance>,
    numbers: FxHashMap<(Func, u32), u32>,
    /// Every function that the entry can reach. A call closes a cycle unless the callee's number is below the caller's.
    postorder: FxHashMap<Func, u32>,
    current: usize,
    /// Whether any of those functions can demote the invocation.
    pub demotes: bool,
}

impl Calls {
    pub fn clear(&mut self) {
        self.instances.clear();
        self.numbers.clear();
        self.postorder.clear();
        (self.current, self.demotes) = (0, false);
    }

    pub fn in_callee(&self) -> bool {
        self.current > 0
    }
}

impl Lowering<'_> {
    /// Lowers the entry function and all that it calls. Its code starts at block 0.
    pub(super) fn functions(&mut self, entry: Func, params: Values, result: Span) -> Result<()> {
        self.number_callees(entry);
        self.tables.calls.instances.push(Instance { func: entry, depth: 0, params, result, start: 0 });
        while let Some(instance) = self.tables.calls.instances.get_mut(self.tables.calls.current) {
            instance.start = self.code.program.blocks.len() as u32;
            let (func, params) = (instance.func, instance.params.clone());
            self.tables.body.result = instance.result;
            self.body(func, &params)?;
            self.tables.calls.current += 1;
        }
        for block in &mut self.code.program.blocks {
            if let Exit::Call(callee) = &mut block.exit {
                *callee = self.tables.calls.instances[*callee as usize].start;
            }
        }
        self.function = None;
        Ok(())
    }

    fn number_callees(&mut self, entry: Func) {
        let calls = &mut self.tables.calls;
        let (mut stack, mut finished) = (SmallVec::<[(Func, bool); 16]>::from_slice(&[(entry, false)]), 0);
        while let Some((func, leaving)) = stack.pop() {
            if leaving {
                calls.postorder.insert(func, finished);
                finished += 1;
            } else if calls.postorder.insert(func, calls.postorder.get(&func).copied().unwrap_or(u32::MAX)).is_none() {
                stack.push((func, true));
                let function = &self.module[func];
                for inst in function.inst_handles() {
                    match function[inst].op {
                        Op::Demote => calls.demotes = true,
                        Op::Call => stack.extend(function.operands(inst).first().and_then(|&callee| match callee {
                            Value::Func(callee) => Some((callee, false)),
                            _ => None,
                        })),
                        _ => {}
                    }
                }
            }
        }
    }

    fn body(&mut self, func: Func, params: &[Span]) -> Result<()> {
        let (module, function) = (self.module, &self.module[func]);
        if let Some(unread) = function.unread {
            let (name, reason) = (&module.symbols[function.name], &module.symbols[unread.reason]);
            return Err(Unsupported::Unread(format!("@{name}: {reason}")));
        }
        self.function = Some(function);
        let effects = self.effects(function.notes, Place::Function);
        let body = &mut self.tables.body;
        (body.other_memory, body.flushing) = (effects.other, Flushing::of(module, function));
        body.params.clear();
        body.pointer_params.clear();
        body.locals.clear();
        for (index, (&value, param)) in params.iter().zip(&function.params).enumerate() {
            let place = Place::Param(index as u32);
            let mut value = self.with_attributes(function.notes, place, value);
            if module.types.space(param.ty).is_some() && value.len() == 1 {
                let pointer = self.code.scalar(value, 0);
                let size = self.object_size(pointer);
                let writable =
                    (effects.arguments & self.effects(function.notes, place).arguments).contains(Access::WRITE);
                self.tables.body.pointer_params.extend(pointer.object.map(|object| PointerParam {
                    object,
                    size,
                    writable,
                    dies: module.has_named_attribute(function.notes, place, "dead_on_return"),
                }));
                let by_value = |(attribute, _)| if let Attribute::ByVal(ty) = attribute { Some(ty) } else { None };
                if let Some(ty) = module.notes.attributes(function.notes, place).find_map(by_value) {
                    let align = self.stated_align(function.notes, index as u32).max(module.types.align(ty));
                    value = self.private_copy(pointer, param.ty, ty, align)?;
                }
                if self.tables.calls.in_callee() && self.before.is_none() {
                    self.interface.assumes_no_aliasing |= self.has_attribute(function.notes, place, Attribute::NoAlias);
                }
            }
            self.tables.body.params.push(value);
        }
        self.blocks(func)
    }

    fn private_copy(&mut self, source: Scalar, pointer: Type, ty: Type, align: Align) -> Result<Span> {
        let size = self.module.types.size(ty);
        let (target, len) = (self.add_local(size, align, pointer)?, self.code.constant(64, size.into()));
        self.copy_bytes(Bulk {
            target,
            target_align: Align::ONE,
            source,
            source_align: Align::ONE,
            len,
            may_overlap: true,
            volatile: false,
        });
        Ok(self.code.value([target]))
    }

    pub(super) fn call(&mut self, operation: Operation) -> Result<Span> {
        let (module, data) = (self.module, operation.data);
        let Value::Func(callee) = operation.operands[0] else { return unsupported("an indirect call") };
        let function = &module[callee];
        if data.element != function.ty && data.element != Type::VOID && self.rules.has_poison {
            return unsupported("a call whose type is not its callee's");
        }
        let mut args = Values::new();
        for (index, &arg) in operation.args[1..].iter().enumerate() {
            args.push(self.with_attributes(data.notes, Place::Param(index as u32), arg));
        }
        let arguments = Operation { data, operands: &operation.operands[1..], args: &args };
        let result = if module.is_precise_marker(callee) {
            self.marker(arguments)?
        } else if !function.is_declaration() {
            self.call_own(callee, &args)?
        } else if let Some(result) = dxil::call(self, &module.symbols[function.name], arguments)? {
            result
        } else {
            self.call_external(callee, arguments)?
        };
        let result = self.with_float_flags(data, result);
        let result = self.with_attributes(data.notes, Place::Return, result);
        self.with_metadata(data.notes, result)
    }

    fn call_own(&mut self, callee: Func, args: &[Span]) -> Result<Span> {
        let (function, calls) = (&self.module[callee], &self.tables.calls);
        if args.len() != function.params.len() {
            return unsupported("a variadic function");
        }
        let caller = &calls.instances[calls.current];
        let depth = caller.depth + u32::from(calls.postorder.get(&callee) >= calls.postorder.get(&caller.func));
        if depth > DEEPEST_RECURSION {
            self.close_block(Exit::TooDeep);
            return self.fresh(function.result);
        }
        let number = match calls.numbers.get(&(callee, depth)) {
            Some(&number) => number,
            None => {
                let params = function.params.iter().map(|param| self.fresh(param.ty)).collect::<Result<_>>()?;
                let result = self.fresh(function.result)?;
                let calls = &mut self.tables.calls;
                calls.numbers.insert((callee, depth), calls.instances.len() as u32);
                calls.instances.push(Instance { func: callee, depth, params, result, start: 0 });
                calls.instances.len() as u32 - 1
            }
        };
        let instance = &self.tables.calls.instances[number as usize];
        instance.params.iter().zip(args).for_each(|(&param, &arg)| self.code.assign(param, arg));
        let result = instance.result;
        self.close_block(Exit::Call(number));
        // The next call of the same function writes the same slots.
        Ok(self.code.build(result.len(), |code, leaf| {
            let Scalar { bits, object } = code.scalar(result, leaf);
            Scalar { bits: code.copy(bits), object: object.map(|object| code.copy(object)) }
        }))
    }
}
