//! Calls of the module's own functions. Each function is lowered once, with slots for its parameters and result.

use passproof_ir::{Align, Assembly, Attribute, Flags, Func, Op, Place, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::control::PointerParam;
use super::float_mode::FunctionModes;
use super::instruction::Operation;
use super::spirv::Pointee;
use super::{Lowering, Result, Unsupported, target, unsupported};
use crate::program::{Bulk, Exit, Gap, Scalar, Slot, Span};

/// How many times a cycle of calls is unrolled.
const DEEPEST_RECURSION: u32 = 32;

pub(super) type Values = SmallVec<[Span; 8]>;

/// What the decorations on the way to each of a call's arguments say of it. Empty if none says anything.
type Pointees = SmallVec<[Pointee; 2]>;

/// A copy of a function for one depth of recursion, and for one layout of what its parameters point to.
struct Instance {
    func: Func,
    depth: u32,
    pointees: Pointees,
    /// The token of the call, as [`Collective::token`](crate::program::Collective::token) has it.
    token: Option<Slot>,
    params: Values,
    result: Span,
    start: u32,
}

#[derive(Default)]
pub(super) struct Calls {
    /// The entry function is the first.
    instances: Vec<Instance>,
    numbers: FxHashMap<(Func, u32, Pointees), u32>,
    /// Every function that the entry can reach. A call closes a cycle unless the callee's number is below the caller's.
    postorder: FxHashMap<Func, u32>,
    current: usize,
    /// How many of the instances are called from outside.
    roots: usize,
    /// Whether any of those functions has an operation whose result depends on which invocations run it.
    pub converges: bool,
}

impl Calls {
    pub fn clear(&mut self) {
        self.instances.clear();
        self.numbers.clear();
        self.postorder.clear();
        (self.current, self.roots, self.converges) = (0, 0, false);
    }

    pub fn current_func(&self) -> Option<Func> {
        self.instances.get(self.current).map(|instance| instance.func)
    }

    /// The function that is being lowered, unless it is the entry.
    pub fn current_callee(&self) -> Option<Func> {
        self.current_func().filter(|_| self.current >= self.roots)
    }

    pub fn token(&self) -> Option<Slot> {
        self.instances.get(self.current)?.token
    }

    pub fn pointee(&self, param: u32) -> Pointee {
        self.instances
            .get(self.current)
            .and_then(|instance| instance.pointees.get(param as usize).copied())
            .unwrap_or_default()
    }
}

impl Lowering<'_> {
    /// Lowers some functions, each with its arguments and its result, and all that they call. Returns their first blocks.
    pub(super) fn functions(&mut self, roots: impl IntoIterator<Item = (Func, Values, Span)>) -> Result<Vec<u32>> {
        for (func, params, result) in roots {
            self.number_callees(func);
            self.tables.calls.instances.push(Instance {
                func,
                depth: 0,
                pointees: Pointees::new(),
                token: None,
                params,
                result,
                start: 0,
            });
        }
        self.tables.calls.roots = self.tables.calls.instances.len();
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
        Ok(self.tables.calls.instances[..self.tables.calls.roots].iter().map(|instance| instance.start).collect())
    }

    fn number_callees(&mut self, entry: Func) {
        let calls = &mut self.tables.calls;
        let (mut stack, finished) =
            (SmallVec::<[(Func, bool); 16]>::from_slice(&[(entry, false)]), &mut self.code.program.functions);
        while let Some((func, leaving)) = stack.pop() {
            if leaving {
                calls.postorder.insert(func, finished.len() as u32);
                finished.push(func);
            } else if calls.postorder.insert(func, calls.postorder.get(&func).copied().unwrap_or(u32::MAX)).is_none() {
                stack.push((func, true));
                calls.converges |= super::bundle::is_heart(self.module, func);
                let function = &self.module[func];
                for inst in function.inst_handles() {
                    match function[inst].op {
                        Op::Foreign(_) => calls.converges |= function[inst].flags.contains(Flags::CONVERGENT),
                        Op::Call if function.block_of(inst).is_none() => {}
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
        if self.is_llvm() {
            self.begin_noalias(func);
            self.annotate_function(func);
        } else {
            self.tables.body.stated = None;
            self.annotate_shader_function(func);
        }
        let body = &mut self.tables.body;
        body.modes = FunctionModes::of(module, function);
        body.params.clear();
        body.pointer_params.clear();
        body.locals.clear();
        for (index, (&value, param)) in params.iter().zip(&function.params).enumerate() {
            let place = Place::Param(index as u32);
            let by_value = |(attribute, _)| if let Attribute::ByVal(ty) = attribute { Some(ty) } else { None };
            let by_value = module.notes.attributes(function.notes, place).find_map(by_value);
            // A launch lays out a kernel's arguments as the kernel asks, so there `align` only describes the copy.
            let mut value = if by_value.is_some() && self.is_in_kernel_entry() {
                self.with_access_attributes(function.notes, place, value)
            } else {
                self.with_attributes(function.notes, place, value)
            };
            value = self.narrowed_by(param.notes, param.ty, value);
            if self.tables.calls.current_callee().is_none() {
                self.assume_referent(func, index as u32, value);
            }
            if module.types.space(param.ty).is_some() && value.len() == 1 {
                let pointer = self.code.scalar(value, 0);
                let size = self.object_size(pointer);
                let dies = module.has_named_attribute(function.notes, place, "dead_on_return");
                self.tables.body.pointer_params.extend(pointer.object.map(|object| PointerParam {
                    object,
                    size,
                    dies,
                }));
                if dies {
                    self.gap(Gap::DeadOnReturn);
                }
                if let Some(ty) = by_value {
                    let align = match self.stated_align(function.notes, index as u32) {
                        Align::ONE => self.by_value_align(ty),
                        stated => stated.max(module.types.align(ty)),
                    };
                    value = self.private_copy(pointer, param.ty, ty, align)?;
                }
            }
            self.tables.body.params.push(value);
        }
        self.blocks(func)
    }

    pub(super) fn is_in_kernel_entry(&self) -> bool {
        self.code.program.launches.stage == crate::program::Stage::Compute
            && self.tables.calls.current_callee().is_none()
    }

    /// The alignment of a `byval` argument that states none. The target chooses it, and NVPTX takes the preferred one.
    pub(super) fn by_value_align(&self, ty: Type) -> Align {
        let types = &self.module.types;
        if self.rules.environment == passproof_ir::Environment::Nvptx {
            types.preferred_align(ty)
        } else {
            types.align(ty)
        }
    }

    fn private_copy(&mut self, source: Scalar, pointer: Type, ty: Type, align: Align) -> Result<Span> {
        let size = self.module.types.size(ty);
        let (target, len) = (self.add_local(size, align, pointer)?, self.code.constant(64, size.into()));
        self.copy_bytes(Bulk::plain(target, source, len));
        Ok(self.code.value([target]))
    }

    pub(super) fn call(&mut self, operation: Operation) -> Result<Span> {
        let (module, data) = (self.module, operation.data);

        let mut args = Values::new();
        for (index, &arg) in operation.args[1..].iter().enumerate() {
            args.push(self.with_attributes(data.notes, Place::Param(index as u32), arg));
        }
        let arguments = Operation { data, operands: &operation.operands[1..], args: &args };
        let result = match (operation.operands[0], module.assembly(operation.operands[0])) {
            (Value::Func(callee), _) => self.call_function(callee, arguments)?,
            (_, Some(Assembly { keywords, template, constraints })) => self.call_external(
                &format!("asm {keywords} {template:?}, {constraints:?}"),
                Default::default(),
                arguments,
            )?,
            _ => return unsupported("an indirect call"),
        };
        let result = self.with_float_flags(data, result);
        let result = self.with_attributes(data.notes, Place::Return, result);
        self.with_metadata(data.notes, result)
    }

    fn call_function(&mut self, callee: Func, arguments: Operation) -> Result<Span> {
        let (module, function, data) = (self.module, &self.module[callee], arguments.data);
        if data.element != function.ty && data.element != Type::VOID && self.is_llvm() {
            let name = &module.symbols[function.name];
            return if function.is_declaration() && !name.starts_with("llvm.") {
                self.call_mistyped(name, arguments)
            } else {
                unsupported("a call whose type is not its callee's")
            };
        }
        let modelled = match function.is_declaration() {
            _ if module.is_precise_marker(callee) => Some(self.marker(arguments)?),
            true => target::call(self, callee, arguments)?,
            false => None,
        };
        self.annotate_call(callee, data.notes, arguments.args, modelled.is_some());
        match modelled {
            Some(result) => Ok(result),
            None if function.is_declaration() => {
                self.call_external(&module.symbols[function.name], function.notes, arguments)
            }
            None => self.call_own(callee, arguments),
        }
    }

    fn call_own(&mut self, callee: Func, Operation { args, operands, .. }: Operation) -> Result<Span> {
        let mut pointees: Pointees =
            operands.iter().take(if self.is_llvm() { 0 } else { args.len() }).map(|&it| self.pointee_of(it)).collect();
        if pointees.iter().all(|pointee| *pointee == Pointee::default()) {
            pointees.clear();
        }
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
        let key = (callee, depth, pointees);
        let number = match calls.numbers.get(&key) {
            Some(&number) => number,
            None => {
                let params = function.params.iter().map(|param| self.fresh(param.ty)).collect::<Result<_>>()?;
                let result = self.fresh(function.result)?;
                let (token, calls) = (self.tables.calls.converges.then(|| self.code.slot(64)), &mut self.tables.calls);
                calls.numbers.insert(key.clone(), calls.instances.len() as u32);
                calls.instances.push(Instance {
                    func: callee,
                    depth,
                    pointees: key.2,
                    token,
                    params,
                    result,
                    start: 0,
                });
                calls.instances.len() as u32 - 1
            }
        };
        if let Some(to) = self.tables.calls.instances[number as usize].token {
            let from = self.token().unwrap_or_else(|| self.code.constant(64, 0));
            self.code.emit(crate::program::Step::Move(crate::program::Move { to, from }));
        }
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
