//! What makes an LLVM function a kernel or a compute shader: its header, its ids, its barrier and its buffers.
//!
//! Each input and output is an array with an element for each invocation. A kernel has them one after another behind two
//! parameters, and a shader binds a buffer for each.

use passproof_formats::verbatim;
use passproof_ir::{
    AddrSpace, Align, Attribute, CastOp, Flags, InstData, Linkage, NoteKind, Op, Ordering, Type, Value,
};
use smallvec::SmallVec;
use spirv::Scope;

use crate::builder::atomics::Synchronisation;
use crate::builder::calls::Parameter;
use crate::builder::interface::RECORD_ALIGN;
use crate::builder::objects::{Home, Place};
use crate::builder::palette::is_plain;
use crate::builder::{Builder, Demand, Risk};
use crate::{Features, Triple, odds};

/// AMD's families differ in the size of a wave, and in the operations that their passes use.
pub(super) const AMD_PROCESSORS: [&str; 6] = ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200"];
/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`.
const OPENCL_FENCES: u32 = 3;

/// A number that says where an invocation is, along one axis.
#[derive(Clone, Copy)]
pub(super) enum Id {
    Local,
    Group,
    GroupSize,
}

impl Builder<'_, '_> {
    /// Whether the case is a kernel, which gets its memory through parameters.
    pub fn is_kernel(&self) -> bool {
        self.recipe.triple.is_some_and(Triple::has_kernels)
    }

    /// The address space that a pointer to any other can be cast to.
    pub fn generic_space(&self) -> AddrSpace {
        self.recipe.triple.map_or(AddrSpace(0), |triple| triple.conventions().generic)
    }

    /// Whether `place` can be reached through a generic pointer too.
    pub(in crate::builder) fn has_generic_view(&self, place: &Place) -> bool {
        place.space != self.generic_space() && self.recipe.triple.is_none_or(Triple::has_kernels)
    }

    /// Calls a function that the target provides. LLVM gives intrinsics their attributes as it reads them.
    pub fn target_call(&mut self, name: &str, ty: Type, arguments: &[Value], is_convergent: bool) -> Value {
        let params: SmallVec<[Type; 6]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let (name, signature) = (self.module.symbols.intern(name), self.module.types.function(ty, &params, false));
        let known =
            self.module.funcs().find(|&func| (self.module[func].name, self.module[func].ty) == (name, signature));
        let callee = known.unwrap_or_else(|| {
            let func = self.module.add_func(name, signature, Linkage::External);
            // With no declaration, LLVM works out the suffix that names a target type.
            self.module[func].implicit = self.module.symbols[name].contains(".resource.");
            if is_convergent {
                let kind = NoteKind::Attribute(passproof_ir::Place::Function, Attribute::Convergent);
                self.module[func].notes = self.module.notes.with(self.module[func].notes, kind, &[]);
            }
            func
        });
        self.frame.is_convergent |= is_convergent;
        self.emit_call(callee, arguments)
    }

    /// The name of one of HLSL's intrinsics, which DXIL and Vulkan have alike.
    pub(super) fn hlsl_intrinsic(&self, name: &str) -> String {
        format!("llvm.{}.{name}", if self.recipe.triple == Some(Triple::Dxil) { "dx" } else { "spv" })
    }

    pub(super) fn target_id(&mut self, triple: Triple, id: Id, axis: u32) -> Value {
        let (letter, number) = (["x", "y", "z"][axis as usize], self.word(axis));
        match (triple, id) {
            (Triple::Amdgpu, Id::GroupSize) => {
                let (packet, offset) =
                    self.choose.pick(&[("llvm.amdgcn.dispatch.ptr", 4), ("llvm.amdgcn.implicitarg.ptr", 12)]);
                let ty = self.module.types.pointer(triple.conventions().constants);
                let packet = self.target_call(packet, ty, &[], false);
                let field = self.byte_gep(packet, offset + 2 * u64::from(axis));
                let size =
                    self.insert(InstData { align: Align::new(2), ..InstData::new(Op::Load, Type::I16) }, &[field]);
                self.emit(Op::Cast(CastOp::ZExt), Type::I32, &[size])
            }
            (Triple::Amdgpu, _) => {
                let name = ["workitem", "workgroup"][id as usize];
                self.target_call(&format!("llvm.amdgcn.{name}.id.{letter}"), Type::I32, &[], false)
            }
            (Triple::Nvptx, _) => {
                let name = ["tid", "ctaid", "ntid"][id as usize];
                self.target_call(&format!("llvm.nvvm.read.ptx.sreg.{name}.{letter}"), Type::I32, &[], false)
            }
            (Triple::OpenCl, _) => {
                let name = ["_Z12get_local_idj", "_Z12get_group_idj", "_Z14get_local_sizej"][id as usize];
                let wide = self.target_call(name, Type::I64, &[number], false);
                self.emit(Op::Cast(CastOp::Trunc), Type::I32, &[wide])
            }
            (_, Id::GroupSize) => self.word(self.launch.size[axis as usize]),
            _ => {
                let name = self.hlsl_intrinsic(["thread.id.in.group", "group.id"][id as usize]);
                let suffix = if triple == Triple::Vulkan { ".i32" } else { "" };
                self.target_call(&(name + suffix), Type::I32, &[number], false)
            }
        }
    }

    pub(super) fn target_barrier(&mut self, triple: Triple) {
        let among_workgroup = |ordering| Synchronisation { scope: Scope::Workgroup, ordering };
        match triple {
            Triple::Amdgpu => {
                self.fence(among_workgroup(Ordering::Release), None);
                self.target_call("llvm.amdgcn.s.barrier", Type::VOID, &[], true);
                self.fence(among_workgroup(Ordering::Acquire), None);
            }
            Triple::Nvptx | Triple::OpenCl => {
                let (name, operand) = match triple {
                    Triple::Nvptx => ("llvm.nvvm.barrier.cta.sync.aligned.all", self.word(0)),
                    _ => ("_Z7barrierj", self.word(OPENCL_FENCES)),
                };
                self.target_call(name, Type::VOID, &[operand], true);
            }
            _ => {
                _ = self.target_call(
                    &self.hlsl_intrinsic("group.memory.barrier.with.group.sync"),
                    Type::VOID,
                    &[],
                    true,
                )
            }
        }
    }

    /// Gives an atomic instruction the target's name for `scope`. At times it has none, which stands for the whole system.
    pub(in crate::builder) fn scoped(&mut self, mut data: InstData, scope: Scope) -> InstData {
        if let Some(names) = self.recipe.triple.and_then(|triple| triple.conventions().scopes)
            && !self.choose.chance(odds::SYSTEM_SCOPE)
        {
            data.notes = verbatim::with_sync_scope(self.module, data.notes, names[usize::from(scope == Scope::Device)]);
        }
        data
    }

    /// The invocation's place in the launch, which each function works out once, as it starts.
    fn own_index_at_entry(&mut self) -> Value {
        if let Some(index) = self.frame.own_index {
            return index;
        }
        let entry = self.function_mut().order[0];
        let position = (self.frame.block, self.frame.before);
        (self.frame.block, self.frame.before) = (entry, self.function_mut().first(entry));
        let index = self.demanding(Demand::PLAIN, Self::own_index);
        (self.frame.block, self.frame.before) = position;
        *self.frame.own_index.insert(index)
    }

    fn element_at(&mut self, array: Value, ty: Type, index: Value) -> Value {
        let data = InstData { flags: Flags::INBOUNDS, element: ty, ..InstData::new(Op::Gep, self.type_of(array)) };
        self.insert(data, &[array, index])
    }

    /// The address of element `index` in a new structured buffer of `ty`.
    fn bound_element(&mut self, triple: Triple, ty: Type, index: Value, is_written: bool) -> Value {
        const STORAGE_BUFFER: Value = Value::Literal(12);
        let is_written = Value::Literal(is_written.into());
        let handle = if triple == Triple::Dxil {
            verbatim::target_type(self.module, "dx.RawBuffer", &[ty.into(), is_written, Value::Literal(0)])
        } else {
            let array = self.module.types.array(ty, 0);
            verbatim::target_type(self.module, "spirv.VulkanBuffer", &[array.into(), STORAGE_BUFFER, is_written])
        };
        let space = self.label.register_space();
        let register = self.bindings.take();
        let name = self.resource_name(&format!("b{space}_{register}"));
        let binding = [self.word(space), self.word(register), self.word(1), self.word(0), name];
        let handle = self.target_call(&self.hlsl_intrinsic("resource.handlefrombinding"), handle, &binding, false);
        let pointer = self.module.types.pointer(triple.conventions().buffers);
        self.target_call(&self.hlsl_intrinsic("resource.getpointer"), pointer, &[handle, index], false)
    }

    /// A C string, as clang gives each binding. The SPIR-V back end names its variable by it.
    fn resource_name(&mut self, name: &str) -> Value {
        let bytes = Vec::from_iter(name.bytes().chain([0]).map(|byte| self.module.int(Type::I8, byte.into())));
        let ty = self.module.types.array(Type::I8, bytes.len() as u64);
        let (init, global) = (self.module.aggregate(ty, &bytes), self.add_global(ty, passproof_ir::AddrSpace(0)));
        let data = &mut self.module[global];
        (data.init, data.constant, data.linkage) = (Some(init), true, passproof_ir::Linkage::Private);
        global.into()
    }

    /// The address and alignment of the invocation's own element of a new input or output.
    fn own_slot(&mut self, triple: Triple, ty: Type, is_output: bool) -> (Value, Align) {
        let (index, align) = (self.own_index_at_entry(), self.types().align(ty).min(Align::covering(RECORD_ALIGN)));
        if !triple.has_kernels() {
            return (self.bound_element(triple, ty, index, is_output), align);
        }
        let size = self.types().size(ty) * u64::from(self.launch.all());
        let end = if is_output { &mut self.interface.output_size } else { &mut self.interface.input_size };
        let offset = align.round_up(*end);
        *end = offset + size;
        let record = self.record_parameter(if is_output { Parameter::Output } else { Parameter::Inputs });
        let array = if offset == 0 { record } else { self.byte_gep(record, offset) };
        (self.element_at(array, ty, index), align)
    }

    fn load_at(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        self.insert(InstData { align: Some(align), ..InstData::new(Op::Load, ty) }, &[pointer])
    }

    pub fn kernel_output(&mut self, triple: Triple, mut value: Value) {
        // A shader's buffers hold no booleans.
        let ty = self.type_of(value);
        if !triple.has_kernels() && self.types().scalar(ty) == Type::BOOL {
            let words = self.types().vector_len(ty).map_or(Type::I32, |len| self.module.types.vector(Type::I32, len));
            value = self.insert(InstData::new(Op::Cast(passproof_ir::CastOp::ZExt), words), &[value]);
        }
        let (pointer, align) = self.own_slot(triple, self.type_of(value), true);
        self.insert(InstData { align: Some(align), ..InstData::new(Op::Store, Type::VOID) }, &[pointer, value]);
    }

    /// A scalar or vector for the entry point, which mostly differs between the invocations.
    pub fn kernel_input(&mut self, triple: Triple, ty: Type) -> Value {
        match self.choose.below(4) {
            _ if self.width(ty) == 1 => self.bit_test(ty).unwrap_or_else(|| self.constant(ty)),
            0 if ty == Type::I32 => self.any_id(),
            choice if choice == 1 || !is_plain(self.types(), ty) => self.kernel_uniform(triple, ty),
            _ => {
                let (pointer, align) = self.own_slot(triple, ty, false);
                self.load_at(ty, pointer, align)
            }
        }
    }

    /// A number that is the same in all invocations.
    pub fn kernel_uniform(&mut self, triple: Triple, ty: Type) -> Value {
        if !triple.has_kernels() {
            let first = self.word(0);
            let pointer = self.bound_element(triple, ty, first, false);
            return self.load_at(ty, pointer, self.types().align(ty));
        }
        if self.frame.level == 0 { self.parameter(ty) } else { self.literal(ty) }
    }

    /// A `ty` in a new buffer: one for each invocation if `is_own`, or else one for all.
    pub(in crate::builder) fn kernel_buffer(&mut self, triple: Triple, ty: Type, is_own: bool) -> Option<Place> {
        if triple.has_kernels() && self.frame.level > 0 {
            return None;
        }
        let (index, align) = (if is_own { self.own_index_at_entry() } else { self.word(0) }, self.types().align(ty));
        if !triple.has_kernels() {
            let pointer = self.bound_element(triple, ty, index, true);
            return Some(self.new_place(pointer, ty, align, Home::Buffer));
        }
        let is_generic = self.sometimes(Features::ADDRESS_SPACES, odds::BUFFER_IN_OTHER_SPACE);
        let conventions = triple.conventions();
        let pointer = self.module.types.pointer(if is_generic { conventions.generic } else { conventions.buffers });
        let size = self.types().size(ty) * u64::from(if is_own { self.launch.all() } else { 1 });
        let array = self.add_parameter(pointer, Parameter::Buffer { size, align, aliased: false });
        let pointer = if is_own { self.element_at(array, ty, index) } else { array };
        Some(self.new_place(pointer, ty, align, Home::Buffer))
    }

    /// Memory for the invocation to use: a buffer, two views of one that may be the same, or an argument passed in memory.
    pub fn kernel_object(&mut self, triple: Triple, ty: Type) -> Option<()> {
        let may_be_argument = self.frame.level == 0 && matches!(triple, Triple::Amdgpu | Triple::Nvptx);
        if may_be_argument && self.choose.chance(odds::ARGUMENT_IN_MEMORY) {
            // NVPTX gives each invocation a copy, and AMDGPU has them all read the same.
            let (is_copied, align) = (triple == Triple::Nvptx, self.types().align(ty));
            let pointer = if is_copied { Type::PTR } else { self.module.types.pointer(triple.conventions().constants) };
            let pointer = self.add_parameter(pointer, Parameter::InMemory { ty, align, is_copied });
            let writable = is_copied && self.choose.flip();
            let place = self.new_place(pointer, ty, align, Home::Local);
            return self.keep_view(Place { writable, whole: writable, ..place });
        }
        if !self.has(Features::ALIASING) {
            let place = self.kernel_buffer(triple, ty, true)?;
            return self.keep_view(place);
        }
        let pair = self.module.types.array(ty, 2);
        let pair = Place { risk: Risk::Undefined, ..self.kernel_buffer(triple, pair, true)? };
        for _ in 0..2 {
            let index = self.index(2);
            let view = self.element(&pair, index);
            self.keep_view(view);
        }
        Some(())
    }

    fn add_named_attribute(&mut self, name: &str, value: &str) {
        let attribute = Attribute::Other(self.module.symbols.intern(&format!("\"{name}\"=\"{value}\"")));
        self.add_attribute(passproof_ir::Place::Function, attribute);
    }

    /// Gives the current function what the target asks of all.
    pub fn finish_target_function(&mut self, triple: Triple) {
        if self.frame.is_convergent {
            self.add_attribute(passproof_ir::Place::Function, Attribute::Convergent);
        }
        match triple {
            Triple::Amdgpu => self.add_named_attribute("target-cpu", self.launch.processor),
            Triple::Nvptx => self.add_named_attribute("target-cpu", "sm_80"),
            _ => {}
        }
    }

    /// States that the current function is an entry point, and how it is launched.
    pub fn finish_kernel(&mut self, triple: Triple) {
        let ([x, y, z], invocations) = (self.launch.size, self.launch.invocations());
        if let Some(convention) = triple.conventions().kernel {
            let notes = self.function_mut().notes;
            self.function_mut().notes = verbatim::with_calling_convention(self.module, notes, convention);
        }
        match triple {
            Triple::Amdgpu => {
                self.add_named_attribute("amdgpu-flat-work-group-size", &format!("{invocations},{invocations}"));
                self.add_named_attribute("amdgpu-max-num-workgroups", &format!("{},1,1", self.launch.groups));
            }
            Triple::Nvptx => self.add_named_attribute("nvvm.reqntid", &format!("{x},{y},{z}")),
            Triple::OpenCl => {}
            Triple::Dxil | Triple::Vulkan => {
                self.add_named_attribute("hlsl.shader", "compute");
                self.add_named_attribute("hlsl.numthreads", &format!("{x},{y},{z}"));
            }
        }
        if matches!(triple, Triple::Amdgpu | Triple::OpenCl) {
            let sizes = [x, y, z].map(|size| self.word(size));
            let node = self.module.notes.add(NoteKind::Tuple { distinct: false }, &sizes);
            let (kind, notes) =
                (NoteKind::Attachment(self.module.symbols.intern("reqd_work_group_size")), self.function_mut().notes);
            self.function_mut().notes = self.module.notes.with(notes, kind, &[Value::Note(node)]);
        }
    }
}

/// Whether several invocations run some function of an LLVM module together.
pub(in crate::builder) fn has_kernel(module: &passproof_ir::Module) -> bool {
    module.funcs().map(|func| module[func].notes).any(|notes| {
        let states_size = |(attribute, _)| matches!(attribute, Attribute::Other(text) if module.symbols[text].starts_with("\"hlsl.numthreads\""));
        verbatim::is_kernel(module, notes) || module.notes.attributes(notes, passproof_ir::Place::Function).any(states_size)
    })
}
