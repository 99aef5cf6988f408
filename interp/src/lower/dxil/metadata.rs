//! What a module says of its resources, signatures and workgroups.

use passproof_ir::{ConstKind, Func, Global, Module, Value};

use super::binding::{Binding, Index, Request};
use super::resource::{Class, Format, Layout};
use crate::lower::port::UNBOUND;

/// The tags among an entry point's properties.
const THREADS_TAG: u32 = 4;
const KIND_TAG: u32 = 8;
const MESH_TAG: u32 = 9;
const AMPLIFICATION_TAG: u32 = 10;
const WAVE_SIZE_TAG: u32 = 11;
const WAVE_RANGE_TAG: u32 = 23;

/// The first of DXIL's `ShaderKind`s, as a shader model names them.
const KINDS: [&str; 6] = ["ps", "vs", "gs", "hs", "ds", "cs"];
const COMPUTE_STAGE: u32 = 5;

/// DXIL's `InterpolationMode`s.
const INTERPOLATIONS: [&str; 8] = [
    "linear",
    "nointerpolation",
    "linear",
    "centroid",
    "noperspective",
    "noperspective centroid",
    "sample",
    "noperspective sample",
];
/// The tags among a resource's properties.
const COMPONENT_TAG: u32 = 0;
const STRIDE_TAG: u32 = 1;

/// A metadata tuple; empty if there is none.
#[derive(Clone, Copy)]
struct Node<'m>(&'m Module, &'m [Value]);

impl<'m> Node<'m> {
    fn named(module: &'m Module, name: &str) -> Node<'m> {
        Node(module, module.named_metadata(name))
    }

    fn of(module: &'m Module, value: Option<&Value>) -> Node<'m> {
        Node(module, if let Some(&Value::Note(note)) = value { module.notes.operands(note) } else { &[] })
    }

    fn child(self, index: usize) -> Node<'m> {
        Node::of(self.0, self.1.get(index))
    }

    fn children(self) -> impl Iterator<Item = Node<'m>> {
        (0..self.1.len()).map(move |index| self.child(index))
    }

    fn number(self, index: usize) -> Option<u32> {
        Some(self.0.bits_of(*self.1.get(index)?)? as u32)
    }

    /// Where the value of `tag` is, in a list of tags and values.
    fn tagged(self, tag: u32) -> Option<usize> {
        (0..self.1.len()).step_by(2).find(|&index| self.number(index) == Some(tag)).map(|index| index + 1)
    }

    /// The node that is the value of `tag`.
    fn property(self, tag: u32) -> Option<Node<'m>> {
        Some(self.child(self.tagged(tag)?))
    }

    /// The entry of a named list that begins with `func`.
    fn of_function(module: &'m Module, list: &str, func: Func) -> Option<Node<'m>> {
        Node::named(module, list).children().find(|node| node.1.first() == Some(&func.into()))
    }

    fn text(self, index: usize) -> Option<&'m str> {
        if let Value::Text(text) = *self.1.get(index)? { Some(&self.0.symbols[text]) } else { None }
    }

    fn axes(self, first: usize) -> Option<[u32; 3]> {
        Some([self.number(first)?, self.number(first + 1)?, self.number(first + 2)?])
    }
}

/// Whether NVPTX's older list of annotations names the function as a kernel.
pub(in crate::lower) fn is_annotated_kernel(module: &Module, func: Func) -> bool {
    let says_kernel =
        |node: Node| node.1.iter().any(|&it| matches!(it, Value::Text(text) if &module.symbols[text] == "kernel"));
    Node::named(module, "nvvm.annotations")
        .children()
        .any(|node| node.1.first() == Some(&func.into()) && says_kernel(node))
}

/// The stage of one of DXC's entry points, as the first word of a shader model has it, such as `ps`.
pub(in crate::lower) fn shader_kind(module: &Module, func: Func) -> Option<&str> {
    let properties = Node::of_function(module, "dx.entryPoints", func)?.child(4);
    match properties.tagged(KIND_TAG).and_then(|index| properties.number(index)) {
        Some(kind) => KINDS.get(kind as usize).copied(),
        None => Node::named(module, "dx.shaderModel").child(0).text(0),
    }
}

/// The size of the workgroup that an entry function states.
pub(in crate::lower) fn workgroup_size(module: &Module, func: Func) -> Option<[u32; 3]> {
    let by_entry_point = || {
        let properties = Node::of_function(module, "dx.entryPoints", func)?.child(4);
        let of_meshes = || Some(properties.property(MESH_TAG).or(properties.property(AMPLIFICATION_TAG))?.child(0));
        properties.property(THREADS_TAG).or_else(of_meshes)?.axes(0)
    };
    let is_compute = |properties: &Node| properties.number(1) == Some(COMPUTE_STAGE);
    by_entry_point()
        .or_else(|| Node::of_function(module, "dx.fnprops", func).filter(is_compute)?.axes(2))
        .or_else(|| Node(module, module.attachment(module[func].notes, "reqd_work_group_size")?).axes(0))
}

/// The least and the greatest size of a wave that one of DXC's entry points asks for. The second may be zero for the first.
pub(in crate::lower) fn wave_sizes(module: &Module, func: Func) -> Option<[u32; 3]> {
    let properties = Node::of_function(module, "dx.entryPoints", func)?.child(4);
    properties
        .property(WAVE_RANGE_TAG)
        .map_or_else(|| Some([properties.property(WAVE_SIZE_TAG)?.number(0)?, 0, 0]), |range| range.axes(0))
}

/// What a signature says of one of its elements.
pub(super) struct Element {
    /// Such as `TEXCOORD0`.
    pub semantic: String,
    pub interpolation: &'static str,
    pub rows: u32,
}

/// `signature` is 0 for the inputs, 1 for the outputs, and 2 for patch constants or a mesh's primitives. If `func` is no entry
/// point, the first that has the element counts.
pub(super) fn element(module: &Module, func: Option<Func>, signature: usize, id: u32) -> Option<Element> {
    let own = func.and_then(|func| Node::of_function(module, "dx.entryPoints", func));
    let entries = own.into_iter().chain(Node::named(module, "dx.entryPoints").children());
    let record =
        entries.flat_map(|entry| entry.child(2).child(signature).children()).find(|it| it.number(0) == Some(id))?;
    Some(Element {
        semantic: format!("{}{}", record.text(1)?.to_ascii_uppercase(), record.child(4).number(0).unwrap_or(0)),
        interpolation: INTERPOLATIONS.get(record.number(5)? as usize)?,
        rows: record.number(6)?,
    })
}

pub(in crate::lower) fn lists_constant_buffers(module: &Module) -> bool {
    !Node::named(module, "hlsl.cbs").1.is_empty()
}

/// If clang lists a global as a member of a constant buffer: the global that holds the buffer's handle, and the member's place.
pub(super) fn constant_buffer_of(module: &Module, member: Global) -> Option<(Global, usize)> {
    Node::named(module, "hlsl.cbs").children().find_map(|node| match node.1 {
        [Value::Global(holder), members @ ..] => {
            Some((*holder, members.iter().position(|&it| it == Value::Global(member))?))
        }
        _ => None,
    })
}

pub(super) struct Record {
    pub id: u32,
    pub global: Option<Value>,
    pub class: Class,
    pub first: u32,
    space: u32,
    count: u32,
    format: Format,
}

impl Record {
    pub fn request(&self, index: Index) -> Request {
        let Record { class, space, first, count, format, .. } = *self;
        Request::new(Binding::Registers { class, space, first }, count, index, format)
    }
}

/// The resources that DXC lists. Its front end lists them only with the entry point.
pub(super) fn records(module: &Module) -> impl Iterator<Item = Record> {
    let listed = Node::named(module, "dx.resources").child(0);
    let classes = if listed.1.is_empty() { Node::named(module, "dx.entryPoints").child(0).child(3) } else { listed };
    (0..)
        .map_while(Class::from_repr)
        .zip(classes.children())
        .flat_map(|(class, list)| list.children().filter_map(move |node| record(class, node)))
}

fn record(class: Class, node: Node) -> Option<Record> {
    let (module, id) = (node.0, node.number(0)?);
    // A library's global is a handle, cast to the type of the resource.
    let global = node.1.get(1).map(|&value| match module.const_kind(value) {
        Some(ConstKind::Expr { .. }) => value.constant().map_or(value, |cast| module.consts.operands(cast)[0]),
        _ => value,
    });
    let stated = |index| node.number(index).filter(|&number| number < UNBOUND);
    let is_writable = class == Class::Write;
    let layout = match class {
        Class::Constants => Layout::Block { size: node.number(6)?, contents: None },
        Class::Sampler => Layout::Sampler,
        Class::Read | Class::Write => {
            let properties = node.child(node.1.len() - 1);
            let property = |tag| properties.tagged(tag).and_then(|index| properties.number(index)).unwrap_or(0);
            let (kind, channels) = (node.number(6)? as u8, channels(module, *node.1.get(1)?));
            Layout::of_kind(kind, is_writable, property(STRIDE_TAG), property(COMPONENT_TAG) as u8, channels)
        }
    };
    let [is_coherent, is_ordered] = [7, 9].map(|index| is_writable && node.number(index) == Some(1));
    let (space, first) = (stated(3).unwrap_or(0), stated(4).unwrap_or(UNBOUND | id));
    let format = Format { layout, is_writable, is_coherent, is_ordered };
    Some(Record { id, global, class, first, space, count: node.number(5)?, format })
}

/// How many channels a texture or a typed buffer has: its symbol is a struct that begins with a texel, or an array of such.
fn channels(module: &Module, symbol: Value) -> u8 {
    let types = &module.types;
    let arrays = std::iter::successors(types.pointee(module.constant_type(symbol)), |&ty| types.element(ty));
    arrays.last().and_then(|ty| types.members(ty).first()).map_or(4, |texel| types.leaf_count(texel.ty).min(4) as u8)
}
