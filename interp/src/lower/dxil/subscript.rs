//! The pointers that subscripts give. One into a buffer is plain. A texel may need converting and the elements of a matrix
//! may lie apart, so those have a *proxy*: an object that is filled before each access and written back after each store.

use passproof_ir::{Access, AddrSpace, Align, Environment, Type, Value};

use super::origin::declares;
use super::texture::Address;
use crate::lower::conduct::Sources;
use crate::lower::memory::Manner;
use crate::lower::subgroup::Slots;
use crate::lower::{Lowering, Result, Role, unsupported};
use crate::primitive::{Binary, Test};
use crate::program::{Damage, Scalar, Scope, Span, Step, SyncScope};

/// Where LLVM's Vulkan target has storage buffers and texels.
const STORAGE_SPACE: AddrSpace = AddrSpace(11);

/// Room for four lanes, or for a matrix of them.
const PROXY_SIZE: u64 = 128;

#[derive(Clone)]
enum Target {
    Texel(Address),
    Elements(Vec<Scalar>),
}

#[derive(Clone)]
pub(in crate::lower) struct Proxy {
    target: Target,
    start: Scalar,
    lane: Type,
    lanes: usize,
}

impl Lowering<'_> {
    /// Records that the current instruction gives a pointer into a resource.
    pub(super) fn plain_pointer(&mut self, pointer: Scalar) -> Span {
        if let Some(site) = self.site() {
            self.tables.dxil.pointers.insert(site, None);
        }
        self.code.value([pointer])
    }

    /// `None` if the pointer goes where its accesses cannot be followed.
    fn proxy(&mut self, target: Target, lane: Type, lanes: usize, ty: Type) -> Result<Option<Span>> {
        let site = self.site().zip(self.function);
        let Some((site, _)) = site.filter(|&((_, inst), function)| self.tables.dxil.users.only_access(function, inst))
        else {
            return Ok(None);
        };
        let object = self.add_object(PROXY_SIZE, Align::PAGE, Scope::Invocation)?;
        let start = self.code.pointer_to(object, self.bits(ty));
        self.tables.dxil.pointers.insert(site, Some(Proxy { target, start, lane, lanes }));
        Ok(Some(self.code.value([start])))
    }

    /// A pointer of type `ty` to a texel whose channels the shader sees as `lane`.
    pub(super) fn texel_subscript(&mut self, mut address: Address, lane: Type, ty: Type) -> Result<Span> {
        let (image, is_word) = (address.texture.image, self.bits(lane) == 32);
        let keeps_words = !image.ty.is_storage || image.ty.format.is_some_and(|format| format.bits[0] == 32);
        // LLVM says that the pointer is dereferenceable. DXC's may lie outside the texture.
        if !is_word || !keeps_words || self.module.types.pointee(ty).is_some() {
            // The accesses may come after a loop.
            let leaves: Vec<Scalar> = address.coordinates.iter().map(|&it| it.into()).chain([image.handle]).collect();
            let leaves = self.code.value(leaves);
            let (kept, count) = (self.code.keep(leaves), address.coordinates.len());
            let mut later =
                Address { coordinates: self.code.slots(kept.part(0, count)).into_iter().collect(), ..address.clone() };
            later.texture.image.handle = self.code.scalar(kept, count);
            if let Some(pointer) = self.proxy(Target::Texel(later), lane, address.texture.channels, ty)? {
                return Ok(pointer);
            }
            if !is_word {
                return unsupported("a pointer to a texel of 16-bit channels that is not just loaded or stored");
            }
            self.claim_high_level();
        }
        address.level = None;
        let texel = self.texel_at(&address);
        let (pointer, inside) = self.texel_pointer(image, texel);
        let offset = self.code.resize(false, pointer.bits, self.bits(ty));
        let offset = self.code.damage_if_constant(Damage::Poison, offset, Test::Eq, inside, 0);
        Ok(self.plain_pointer(Scalar { bits: offset, ..pointer }))
    }

    /// A pointer of type `ty` to these elements of a matrix, as a vector of `lane`.
    pub(super) fn matrix_subscript(&mut self, matrix: Scalar, indices: &Slots, lane: Type, ty: Type) -> Result<Span> {
        let (size, bits) = (self.module.types.size(lane), self.code.width(matrix.bits));
        let elements = self.code.build(indices.len(), |code, position| {
            let index = code.resize(false, indices[position], bits);
            let distance = code.binary_with(Binary::Mul, index, size.into());
            Scalar { bits: code.binary(Binary::Add, matrix.bits, distance), ..matrix }
        });
        let kept = self.code.keep(elements);
        let target = Target::Elements(kept.of(&self.code.program.scalars).to_vec());
        self.claim_high_level();
        self.proxy(target, lane, indices.len(), ty)?
            .map_or_else(|| unsupported("a subscript of a matrix that is not just loaded or stored"), Ok)
    }

    pub(in crate::lower) fn proxy_of(&self, pointer: Value) -> Option<Proxy> {
        let pointers = &self.tables.dxil.pointers;
        if pointers.is_empty() { None } else { pointers.get(&self.pointer_root(pointer)?)?.clone() }
    }

    fn proxy_lane(&mut self, proxy: &Proxy, position: usize) -> Scalar {
        let offset = position as u64 * self.module.types.size(proxy.lane);
        Scalar { bits: self.code.like(proxy.start.bits, offset.into()), ..proxy.start }
    }

    /// Before a load.
    pub(in crate::lower) fn fill_proxy(&mut self, proxy: &Proxy) -> Result<()> {
        let mut lanes = Vec::new();
        match &proxy.target {
            Target::Texel(address) => {
                for &word in &self.fetch(address)?[..proxy.lanes] {
                    let lane = self.texel_lane(word, address.texture.image.ty.channel, proxy.lane);
                    lanes.push(self.code.value([lane]));
                }
            }
            Target::Elements(elements) => {
                for &element in elements {
                    lanes.push(self.load(proxy.lane, element, Manner::PLAIN)?);
                }
            }
        }
        for (position, lane) in lanes.into_iter().enumerate() {
            let place = self.proxy_lane(proxy, position);
            self.store(proxy.lane, place, lane, Manner::PLAIN);
        }
        Ok(())
    }

    pub(in crate::lower) fn store_through_proxy(
        &mut self,
        proxy: &Proxy,
        ty: Type,
        pointer: Scalar,
        value: Span,
    ) -> Result<()> {
        let types = &self.module.types;
        let is_at_start = self.code.known(pointer.bits) == Some(0);
        // Vulkan's images do not say how many channels the shader sees, and LLVM writes a whole texel for any store.
        let may_be_whole = self.rules.environment == Environment::Vulkan && self.role == Role::Before;
        if !is_at_start || types.store_size(ty) < proxy.lanes as u64 * types.size(proxy.lane) && !may_be_whole {
            self.fill_proxy(proxy)?;
        } else if let Some(object) = proxy.start.object {
            self.code.set_alive(object, true);
        }
        self.store(ty, pointer, value, Manner::PLAIN);
        let mut lanes = Vec::new();
        for position in 0..proxy.lanes {
            let place = self.proxy_lane(proxy, position);
            lanes.push(self.load(proxy.lane, place, Manner::PLAIN)?);
        }
        match &proxy.target {
            Target::Texel(address) => {
                let lanes: Vec<_> = lanes.iter().map(|&lane| Some(self.code.scalar(lane, 0).bits)).collect();
                self.put(address, &lanes)?;
            }
            Target::Elements(elements) => {
                elements
                    .iter()
                    .zip(lanes)
                    .for_each(|(&element, lane)| self.store(proxy.lane, element, lane, Manner::PLAIN));
            }
        }
        Ok(())
    }

    /// The manner of a plain access through `operand`, in case that points into a resource. A helper writes none.
    pub(in crate::lower) fn resource_manner(
        &mut self,
        operand: Value,
        pointer: Scalar,
        effect: Access,
        mut manner: Manner,
    ) -> Result<Manner> {
        let is_vulkan = self.rules.environment == Environment::Vulkan;
        let in_storage = is_vulkan && self.module.types.space(self.type_of(operand)) == Some(STORAGE_SPACE);
        if in_storage {
            manner.scope = SyncScope::Workgroup;
        }
        if effect.contains(Access::WRITE) {
            manner.condition = self.is_in_bounds(pointer);
        }
        if !effect.contains(Access::WRITE) || !in_storage && self.rules.environment != Environment::Dxil {
            return Ok(manner);
        }
        let is_subscript = |root| matches!(self.tables.dxil.pointers.get(&root), Some(None));
        let is_known = pointer.object.is_some_and(|object| self.code.known(object).is_some());
        let is_bound = |port| matches!(self.interface[port].key, crate::interface::Key::Resource { .. });
        if in_storage
            || self.port_of(pointer).is_some_and(is_bound)
            || self.pointer_root(operand).is_some_and(is_subscript)
        {
            manner.condition = self.unless_helper(manner.condition)?;
        } else if !is_known
            && self.may_have_helpers()
            && !(Sources::LOCAL | Sources::GLOBAL).contains(self.sources(operand))
            && declares(self.module, ".resource.getpointer")
        {
            let condition = self.is_helper()?;
            self.code.emit(Step::Doubt { condition, is_followed: false });
        }
        Ok(manner)
    }
}
