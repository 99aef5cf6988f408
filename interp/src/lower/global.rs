//! Global variables and their initializers.

use passproof_ir::{Align, ConstKind, Contents as Holds, Dialect, Func, Global, Module, Value};

use super::constant::shape;
use super::memory::Manner;
use super::port::BUFFER_SIZE;
use super::{Lowering, Result, Role, unsupported};
use crate::Entry;
use crate::interface::{Key, global_name};
use crate::program::{AccessKind, Contents, Gap, Initial, Object, Preset, Scalar, Scope, Span, Stage, Subject};

/// The most workgroup memory that a launch can add to a kernel's own.
const DYNAMIC_SHARED_SIZE: u64 = 1 << 14;

impl Lowering<'_> {
    pub(super) fn address_of(&mut self, global: Global) -> Result<Scalar> {
        if let Some(&address) = self.tables.globals.get(&global) {
            return Ok(address);
        }
        let data = &self.module[global];
        if self.module.types.contents(data.ty).contains(Holds::UNDEFINED) {
            return unsupported("a global whose type has no definition");
        }
        if let Some(address) = self.hlsl_global(global)? {
            self.tables.globals.insert(global, address);
            return Ok(address);
        }
        let object = if self.module.dialect == Dialect::Spirv {
            self.shader_variable(global)?
        } else if self.is_computed(global) {
            self.computed_variable(global)?
        } else {
            self.llvm_global(global)?
        };
        let address = self.code.pointer_to(object, self.bits(data.pointer));
        self.tables.globals.insert(global, address);
        let segment = self.segment_of(data.space).unwrap_or_default();
        let made = &mut self.code.program.objects[object as usize];
        (made.global, made.segment) = (Some(global), segment);
        if let Some(port) = made.port {
            self.interface[port].segment = segment;
        }
        if data.linkage == passproof_ir::Linkage::ExternWeak {
            self.gap(Gap::WeakSymbol);
        }
        if let Some(init) = data.init
            && !self.has_no_first_value(global)
            && !self.set_initials(object, init)
        {
            self.tables.initializers.push((global, address));
        }
        Ok(address)
    }

    /// Nothing initializes a GPU's workgroup memory, and passes write `poison` and `undef` for that alike. They fold a load to the
    /// initializer only if nothing is stored.
    fn has_no_first_value(&mut self, global: Global) -> bool {
        let data = &self.module[global];
        data.space == self.rules.workgroup_space
            && self.has_device_library()
            && data.init.is_some_and(|init| self.module.const_kind(init) == Some(ConstKind::Poison))
            && (self.role != Role::Before || self.uses_of(global).contains(passproof_ir::Access::WRITE))
    }

    /// A function's address points to an object that can be compared, but not used.
    pub(super) fn address_of_function(&mut self, func: Func) -> Scalar {
        if let Some(&address) = self.tables.functions.get(&func) {
            return address;
        }
        if self.module[func].linkage == passproof_ir::Linkage::ExternWeak {
            self.gap(Gap::WeakSymbol);
        }
        // Nothing outside knows a local function by its name.
        let name = (!self.module[func].linkage.is_local())
            .then(|| self.name(&format!("@{}", &self.module.symbols[self.module[func].name])));
        let objects = &mut self.code.program.objects;
        objects.push(Object { read_only: true, name, ..Object::new(1, Align::PAGE, Scope::Dispatch) });
        let object = objects.len() as u32 - 1;
        let address = self.code.pointer_to(object, self.bits(self.module[func].pointer));
        self.tables.functions.insert(func, address);
        address
    }

    fn llvm_global(&mut self, global: Global) -> Result<u32> {
        let (module, data) = (self.module, &self.module[global]);
        let (size, align) = (module.types.size(data.ty), global_align(module, global));
        let shared = data.space == self.rules.workgroup_space;
        let key = self.global_key(global);
        let is_persistent = key.is_none() && self.is_persistent(global);
        let Some(key) = key.or_else(|| is_persistent.then(|| Key::Global(global_name(module, global)))) else {
            let has_constructors =
                module.symbols.find("llvm.global_ctors").is_some_and(|name| has_constructors(module, name));
            // An entry point of HLSL calls the constructors itself.
            let runs_them = self.entry == Entry::Initializers
                || self.rules.private_globals
                    && !self.has_device_library()
                    && self.code.program.launches.workgroup.is_some();
            if !data.constant && !shared && has_constructors && !runs_them {
                return unsupported("a global that a constructor may have changed");
            }
            let scope = match () {
                _ if shared => Scope::Workgroup,
                _ if data.constant || !self.is_private(global) => Scope::Dispatch,
                _ => Scope::Invocation,
            };
            let object = match self.tables.dynamic_shared {
                _ if !shared || size > 0 || data.init.is_some() => self.add_object(size, align, scope)?,
                Some(object) => object,
                None => {
                    let object = self.add_object(DYNAMIC_SHARED_SIZE, Align::PAGE, scope)?;
                    *self.tables.dynamic_shared.insert(object)
                }
            };
            let is_named = data.constant && crate::interface::is_visible(module, global);
            let name = is_named.then(|| self.name(&format!("@{}", global_name(module, global))));
            let made = &mut self.code.program.objects[object as usize];
            (made.read_only, made.name) = (data.constant, name);
            self.annotate_global(global, Subject::Variable(global));
            return Ok(object);
        };
        let (port, object) = if data.init.is_none() && size == 0 {
            // A declaration of no size stands for an array of any length.
            let (port, start) = self.buffer(key, 0, BUFFER_SIZE, 64)?;
            (port, start.object.and_then(|object| self.code.known(object)).unwrap_or(0) as u32)
        } else {
            let scope = if is_persistent && self.is_private(global) { Scope::Invocation } else { Scope::Dispatch };
            self.typed_port(key, data.ty, align, if shared { Scope::Workgroup } else { scope })?
        };
        let is_constant = data.constant || self.is_constant_space(data.space);
        let made = &mut self.interface[port];
        (made.space, made.align, made.global) = (data.space, align, Some(global));
        (made.read_only, made.has_initializer) = (is_constant, data.init.is_some());
        made.from_initializer = self.entry == Entry::Initializers && data.init.is_some();
        made.unshared = is_persistent || super::annotation::keyword(module, data.notes, "thread_local").is_some();
        (made.exclusive, made.only_default_is_sure) = (is_persistent, is_persistent);
        self.code.program.objects[object as usize].read_only = is_constant;
        self.annotate_global(global, Subject::Port(port));
        Ok(object)
    }

    /// The key of a global whose contents others can see or choose.
    fn global_key(&self, global: Global) -> Option<Key> {
        // A workgroup's memory begins and ends with its kernel, whatever its linkage.
        let is_own = self.module[global].space == self.rules.workgroup_space
            && self.code.program.launches.stage == Stage::Compute;
        (!is_own && crate::interface::is_open(self.module, global, self.entry))
            .then(|| Key::Global(global_name(self.module, global)))
    }

    /// Describes the initializer in the object, unless that needs steps.
    fn set_initials(&mut self, object: u32, init: Value) -> bool {
        let program = &mut *self.code.program;
        let start = program.initials.len();
        let contents = match self.module.const_kind(init) {
            Some(ConstKind::Zero) => Contents::Zero,
            Some(ConstKind::Undef) => Contents::Undef,
            _ if !self.module.layout().big_endian
                && plain_leaves(self.module, init, 0, self.role == Role::Before, &mut program.initials) =>
            {
                Contents::Undef
            }
            _ => {
                program.initials.truncate(start);
                return false;
            }
        };
        let object = &mut program.objects[object as usize];
        (object.contents, object.initials) = (contents, Span::since(start, &program.initials));
        true
    }

    /// Stores the initializers that hold pointers or expressions, which may bring in more globals.
    pub(super) fn store_initializers(&mut self) -> Result<()> {
        while let Some((global, address)) = self.tables.initializers.pop() {
            let data = &self.module[global];
            let value = match data.init {
                Some(init) => self.value(init)?,
                None => self.built_in(global)?,
            };
            self.store(data.ty, address, value, Manner { kind: AccessKind::Initialize, ..Manner::PLAIN });
        }
        Ok(())
    }
}

/// The alignment that LLVM takes a global to have.
fn global_align(module: &Module, global: Global) -> Align {
    let data = &module[global];
    let unstated = || match data.init {
        Some(_) if module.types.bits(data.ty) > 128 => module.types.preferred_align(data.ty).max(Align::covering(16)),
        Some(_) => module.types.preferred_align(data.ty),
        None => module.types.align(data.ty),
    };
    data.align.unwrap_or_else(unstated)
}

/// The groups of constants with one value, of which some say with `unnamed_addr` that they may share an address.
pub(super) fn mergeable_constants(module: &Module) -> Vec<Vec<Global>> {
    let says_so = |&global: &Global| {
        let mut words = module.notes[module[global].notes].iter().flat_map(|&note| module.notes.operands(note));
        words.any(|word| matches!(*word, Value::Text(text) if module.symbols[text].ends_with("unnamed_addr")))
    };
    let mut constants: Vec<Global> =
        module.globals().filter(|&global| module[global].constant && module[global].init.is_some()).collect();
    constants.sort_by_key(|&global| module[global].init);
    let groups = constants.chunk_by(|&a, &b| module[a].init == module[b].init);
    groups.filter(|group| group.len() > 1 && group.iter().any(says_so)).map(<[Global]>::to_vec).collect()
}

fn has_constructors(module: &Module, name: passproof_ir::Symbol) -> bool {
    module.globals().any(|global| module[global].name == name && module.types.leaf_count(module[global].ty) > 0)
}

/// Pushes the leaves of a constant that is made of numbers, or returns false.
fn plain_leaves(module: &Module, value: Value, bit_offset: u64, is_before: bool, initials: &mut Vec<Initial>) -> bool {
    let ty = module.constant_type(value);
    let (types, Some(constant)) = (&module.types, value.constant()) else { return false };
    let preset = match module.consts[constant].kind {
        ConstKind::Bits(bits) => Preset::Bits(bits),
        ConstKind::Zero => Preset::Bits(0),
        ConstKind::Undef => return true,
        ConstKind::Poison if is_before && types.part_count(ty).is_some() && types.vector_len(ty).is_none() => {
            // LLVM folds a load from its padding to poison, yet copies that padding as if it were undef. So BEFORE has
            // the one and AFTER the other, and neither reading is a finding.
            let (size, value) = (types.store_size(ty) * 8, Preset::Poison);
            let piece =
                |offset: u64| Initial { bit_offset: bit_offset + offset, bits: (size - offset).min(32) as u8, value };
            initials.extend((0..size).step_by(32).map(piece));
            return true;
        }
        ConstKind::Poison => Preset::Poison,
        ConstKind::Metadata | ConstKind::Assembly => return false,
        ConstKind::Aggregate { .. }
            if types.part_count(ty).is_some_and(|count| count as usize != module.consts.operands(constant).len()) =>
        {
            return false;
        }
        ConstKind::Aggregate { .. } | ConstKind::Splat { .. } => {
            let parts = module.consts.operands(constant).iter().cycle();
            return types.leaf_count(ty) == 0
                || (0..types.part_count(ty).unwrap_or(0)).zip(parts).all(|(index, &part)| {
                    plain_leaves(module, part, bit_offset + types.part_bit_offset(ty, index), is_before, initials)
                });
        }
        ConstKind::Specialised(_) | ConstKind::Expr { .. } => return false,
    };
    types.for_each_leaf(ty, Default::default(), &mut |leaf| {
        initials.push(Initial {
            bit_offset: bit_offset + leaf.bit_offset,
            bits: shape(module, leaf.ty).0,
            value: preset,
        });
    });
    true
}
