//! The constant memory in which a kernel finds its launch and its arguments.
//!
//! Each packet is an object that an invocation fills as it starts: with an input for the fields that have no model, and then
//! with the fields that follow from the launch or the arguments.

use passproof_ir::{Align, Attribute, Func, Place, Type, Value};

use crate::interface::Key;
use crate::lower::annotation::calling_convention;
use crate::lower::conduct::attribute;
use crate::lower::memory::Manner;
use crate::lower::target::call::{Call, Decoded, listed};
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Test};
use crate::program::{Bulk, Preset, Scalar, Scope, Segment, Slot, Span, Step};

/// From code object version 5 on, the implicit arguments have this size and begin with the launch.
const IMPLICIT_SIZE: u64 = 256;
const BLOCK_COUNTS: u64 = 0;
const GROUP_SIZES: u64 = 12;
const REMAINDERS: u64 = 18;
/// The implicit arguments that an attribute `amdgpu-no-*` gives up, with their offsets from version 5 on, and before it.
const OPTIONAL_ARGUMENTS: [(&str, u64, Option<u64>); 5] = [
    ("hostcall-ptr", 80, Some(24)),
    ("multigrid-sync-arg", 88, Some(48)),
    ("heap-ptr", 96, None),
    ("default-queue", 104, Some(32)),
    ("completion-action", 112, Some(40)),
];
/// The fields of `hsa_kernel_dispatch_packet_t`.
const WORKGROUP_SIZES: u64 = 4;
const RESERVED: u64 = 10;
const GRID_SIZES: u64 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packet {
    Dispatch,
    ImplicitArguments,
    KernelArguments,
    Queue,
}

/// The packets that a program uses, each with its object.
#[derive(Default)]
pub(in crate::lower) struct Packets(Vec<(Packet, u32)>);

/// Where an argument lies in the kernel's segment.
struct Argument {
    offset: u64,
    ty: Type,
    /// The parameter points to it.
    is_by_reference: bool,
}

impl Lowering<'_> {
    pub(super) fn packet(&mut self, packet: Packet, call: &Call) -> Decoded<Span> {
        listed(self.module.types.space(call.result))?;
        let size = match packet {
            Packet::Dispatch => 64,
            Packet::ImplicitArguments | Packet::Queue => IMPLICIT_SIZE,
            Packet::KernelArguments if !self.is_in_kernel_entry() => {
                return Ok(self.uniform(call.result, Preset::Bits(0))?);
            }
            Packet::KernelArguments => {
                let explicit = self.kernel_arguments(listed(self.tables.calls.current_func())?).1;
                explicit.saturating_add(IMPLICIT_SIZE + 16) & !7
            }
        };
        let object = match self.tables.packets.0.iter().find(|(other, _)| *other == packet) {
            Some(&(_, object)) => object,
            None => {
                let object = self.add_object(size, Align::PAGE, Scope::Invocation)?;
                self.code.program.objects[object as usize].segment = Segment::Global;
                self.tables.packets.0.push((packet, object));
                object
            }
        };
        let start = self.code.pointer_to(object, self.bits(call.result));
        Ok(self.code.value([start]))
    }

    /// The arguments of a kernel, and where they end.
    fn kernel_arguments(&self, kernel: Func) -> (Vec<Argument>, u64) {
        let (module, function) = (self.module, &self.module[kernel]);
        // With no known system, the launch comes first.
        let system = module.symbols[module.triple].split('-').nth(2).unwrap_or_default();
        let (first, mut end) = (if matches!(system, "amdhsa" | "amdpal" | "mesa3d") { 0 } else { 36 }, 0);
        let place = |(index, param): (u32, &passproof_ir::Param)| {
            let referent = module.notes.attributes(function.notes, Place::Param(index)).find_map(|(it, _)| match it {
                Attribute::OtherTyped(name, ty) if &module.symbols[name] == "byref" => Some(ty),
                _ => None,
            });
            let ty = referent.unwrap_or(param.ty);
            let is_stated =
                referent.is_some() && attribute(module, function.notes, Place::Param(index), "align").is_some();
            let offset =
                if is_stated { self.stated_align(function.notes, index) } else { module.types.align(ty) }.round_up(end);
            end = offset.saturating_add(module.types.size(ty));
            Argument { offset: offset.saturating_add(first), ty, is_by_reference: referent.is_some() }
        };
        let arguments = (0..).zip(&function.params).map(place).collect();
        (arguments, end.saturating_add(first))
    }

    /// Fills the packets that `entry` and its callees use. `params` are its arguments.
    pub(in crate::lower) fn fill_packets(&mut self, entry: Func, params: &[Span]) -> Result<()> {
        for (packet, object) in std::mem::take(&mut self.tables.packets.0) {
            let (start, size) = (self.code.pointer_to(object, 64), self.code.program.objects[object as usize].size);
            let input = self.packet_input(packet, size)?;
            self.copy_plainly(start, input, size);
            match packet {
                Packet::Queue => {}
                Packet::KernelArguments => {
                    for (argument, &value) in self.kernel_arguments(entry).0.iter().zip(params) {
                        let place = self.moved_by(start, argument.offset);
                        if argument.is_by_reference {
                            self.copy_plainly(place, self.code.scalar(value, 0), self.module.types.size(argument.ty));
                        } else {
                            self.store_leaves(argument.ty, place, value);
                        }
                    }
                }
                Packet::ImplicitArguments if !self.has_launch_in_implicit_arguments() => {}
                _ => (0..3).try_for_each(|axis| self.store_launch(packet, entry, start, axis))?,
            }
            if packet == Packet::ImplicitArguments {
                self.give_up_arguments(entry, start)?;
            }
            // It was filled before the kernel began, so these stores break no `!invariant.load`.
            self.code.emit(Step::ForgetTags(u64::MAX));
        }
        Ok(())
    }

    /// Nothing sets up the implicit arguments that `entry` says it has no use for.
    fn give_up_arguments(&mut self, entry: Func, start: Scalar) -> Result<()> {
        let (module, is_recent) = (self.module, self.has_launch_in_implicit_arguments());
        for (name, offset, older_offset) in OPTIONAL_ARGUMENTS {
            let is_given_up =
                attribute(module, module[entry].notes, Place::Function, &format!("amdgpu-no-{name}")).is_some();
            if let (true, Some(offset)) = (is_given_up, if is_recent { Some(offset) } else { older_offset }) {
                let (place, poison) = (self.moved_by(start, offset), self.uniform(Type::I64, Preset::Poison)?);
                self.store(Type::I64, place, poison, Manner::PLAIN);
            }
        }
        Ok(())
    }

    /// Whether `func`, which says `amdgpu-no-{input}`, or something that the entry can call may need that value after all. The use of
    /// an implicit argument shows in the steps instead.
    pub(in crate::lower) fn may_need_preloaded(&self, func: Func, input: &str) -> bool {
        let (module, intrinsic) = (self.module, input.replace('-', "."));
        // The hardware gives every kernel its ids along the first axis.
        if input.ends_with("-id-x") && calling_convention(module, module[func].notes).ends_with("kernel") {
            return false;
        }
        self.code.program.functions.iter().filter(|&&callee| module[callee].is_declaration()).any(|&callee| {
            let says_so =
                attribute(module, module[callee].notes, Place::Function, &format!("amdgpu-no-{input}")).is_some();
            let name = module.symbols[module[callee].name].strip_prefix("llvm.");
            name.map_or(!says_so, |name| name.strip_prefix("amdgcn.") == Some(&intrinsic))
        })
    }

    fn packet_input(&mut self, packet: Packet, size: u64) -> Result<Scalar> {
        let name = match packet {
            Packet::Dispatch => "dispatch packet",
            Packet::ImplicitArguments => "implicit arguments",
            Packet::KernelArguments => "kernel argument segment",
            Packet::Queue => "queue",
        };
        let (port, start) = self.buffer(Key::Provided(name.into()), size, size, 64)?;
        self.interface[port].read_only = true;
        self.code.program.objects[self.tables.objects[&port] as usize].read_only = true;
        Ok(start)
    }

    fn copy_plainly(&mut self, target: Scalar, source: Scalar, size: u64) {
        let len = self.code.constant(64, size.into());
        self.copy_bytes(Bulk::plain(target, source, len));
    }

    /// A store that leaves the padding of `ty` as it was, and fills up the last byte of a narrow integer with zeros.
    fn store_leaves(&mut self, ty: Type, place: Scalar, mut value: Span) {
        let padded = self.rules.stores_write_padding;
        self.rules.stores_write_padding = false;
        let ty = if ty == Type::BOOL {
            value = self.code.lanewise([value], |code, [bit]| code.resize(false, bit, 8));
            Type::I8
        } else {
            ty
        };
        self.store(ty, place, value, Manner::PLAIN);
        self.rules.stores_write_padding = padded;
    }

    fn has_launch_in_implicit_arguments(&self) -> bool {
        let module = self.module;
        let version = |flag: &Value| match *flag {
            Value::Note(flag) if let &[_, Value::Text(name), version] = module.notes.operands(flag) => {
                (&module.symbols[name] == "amdhsa_code_object_version").then(|| module.bits_of(version))?
            }
            _ => None,
        };
        module.named_metadata("llvm.module.flags").iter().find_map(version).is_none_or(|version| version >= 500)
    }

    fn store_launch(&mut self, packet: Packet, entry: Func, start: Scalar, axis: u8) -> Result<()> {
        let (size, count) = (self.dispatch_id(Preset::GroupSize(axis)), self.dispatch_id(Preset::GroupCount(axis)));
        // LLVM takes it that there is a whole workgroup along each axis.
        let (remainder, is_only) = (self.remainder(entry, size, axis)?, self.code.compare_with(Test::Eq, count, 1));
        let none = self.code.constant(32, 0);
        let remainder = self.code.select(is_only, none, remainder);
        let is_partial = self.code.compare_with(Test::Ne, remainder, 0);
        let partial = self.code.resize(false, is_partial, 32);
        let whole_groups = self.code.binary(Binary::Sub, count, partial);
        let (half, word) = (u64::from(axis) * 2, u64::from(axis) * 4);
        let fields = if packet == Packet::Dispatch {
            let whole = self.code.binary(Binary::Mul, whole_groups, size);
            let (grid, zero) = (self.code.binary(Binary::Add, whole, remainder), self.code.constant(32, 0));
            [
                (Type::I16, WORKGROUP_SIZES + half, size),
                (Type::I16, RESERVED, zero),
                (Type::I32, GRID_SIZES + word, grid),
            ]
        } else {
            [
                (Type::I32, BLOCK_COUNTS + word, whole_groups),
                (Type::I16, GROUP_SIZES + half, size),
                (Type::I16, REMAINDERS + half, remainder),
            ]
        };
        for (ty, offset, number) in fields {
            let (place, number) = (self.moved_by(start, offset), self.code.resize(false, number, self.bits(ty)));
            let value = self.code.value([number]);
            self.store(ty, place, value, Manner::PLAIN);
        }
        Ok(())
    }

    /// The invocations that the last workgroup along an axis is said to have, if it is not a whole one. That is an input.
    fn remainder(&mut self, entry: Func, size: Slot, axis: u8) -> Result<Slot> {
        let is_uniform = attribute(self.module, self.module[entry].notes, Place::Function, "uniform-work-group-size");
        if is_uniform.is_some_and(|says| says != "false") {
            return Ok(self.code.constant(32, 0));
        }
        let input = self.packet_input(Packet::ImplicitArguments, IMPLICIT_SIZE)?;
        let place = self.moved_by(input, REMAINDERS + u64::from(axis) * 2);
        let field = self.load(Type::I16, place, Manner::PLAIN)?;
        let field = self.code.resize(false, self.code.scalar(field, 0).bits, 32);
        let (fits, zero) = (self.code.compare(Test::Ult, field, size), self.code.constant(32, 0));
        Ok(self.code.select(fits, field, zero))
    }
}
