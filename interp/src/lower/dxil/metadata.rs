//! What a module says of its resources, signatures and workgroups.

use passproof_ir::{ConstKind, Func, Module, Value};

use super::binding::{Binding, Class, Format};
use crate::lower::port::UNBOUND;

/// The tag of `numthreads` among an entry point's properties.
const THREADS_TAG: u32 = 4;
const COMPUTE_STAGE: u32 = 5;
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

/// The first word of DXC's shader model, such as `ps`, if the function is the module's entry point.
pub(in crate::lower) fn shader_kind(module: &Module, func: Func) -> Option<&str> {
    Node::named(module, "dx.entryPoints").children().find(|node| node.1.first() == Some(&func.into()))?;
    if let Value::Text(kind) = *Node::named(module, "dx.shaderModel").child(0).1.first()? {
        Some(&module.symbols[kind])
    } else {
        None
    }
}

/// The size of the workgroup that an entry function states.
pub(in crate::lower) fn workgroup_size(module: &Module, func: Func) -> Option<[u32; 3]> {
    let notes = module[func].notes;
    let of_func = |list| Node::named(module, list).children().find(|node| node.1.first() == Some(&func.into()));
    let by_entry_point = || {
        let properties = of_func("dx.entryPoints")?.child(4);
        properties.child(properties.tagged(THREADS_TAG)?).axes(0)
    };
    by_entry_point()
        .or_else(|| of_func("dx.fnprops").filter(|properties| properties.number(1) == Some(COMPUTE_STAGE))?.axes(2))
        .or_else(|| Node(module, module.attachment(notes, "reqd_work_group_size")?).axes(0))
}

/// The most rows that any entry point gives an element of its input or output signature.
pub(super) fn signature_rows(module: &Module, is_output: bool, element: u32) -> Option<u32> {
    let entries = Node::named(module, "dx.entryPoints").children();
    let elements = entries.flat_map(|entry| entry.child(2).child(is_output.into()).children());
    elements.filter(|record| record.number(0) == Some(element)).filter_map(|record| record.number(6)).max()
}

pub(super) struct Record {
    pub id: u32,
    pub global: Option<Value>,
    pub binding: Binding,
    pub format: Format,
}

/// The resources that DXC lists. Its front end lists them only with the entry point.
pub(super) fn records(module: &Module) -> impl Iterator<Item = Record> {
    let listed = Node::named(module, "dx.resources").child(0);
    let classes = if listed.1.is_empty() { Node::named(module, "dx.entryPoints").child(0).child(3) } else { listed };
    (0..4).zip(classes.children()).flat_map(|(class, list)| list.children().filter_map(move |node| record(class, node)))
}

fn record(class: u8, node: Node) -> Option<Record> {
    let (module, id) = (node.0, node.number(0)?);
    // A library's global is a handle, cast to the type of the resource.
    let global = node.1.get(1).map(|&value| match module.const_kind(value) {
        Some(ConstKind::Expr { .. }) => value.constant().map_or(value, |cast| module.consts.operands(cast)[0]),
        _ => value,
    });
    let stated = |index| node.number(index).filter(|&number| number < UNBOUND);
    let binding = Binding {
        class,
        space: stated(3).unwrap_or(0),
        first: stated(4).unwrap_or(UNBOUND | id),
        count: node.number(5)?,
    };
    let format = if class == Class::Constants as u8 {
        Format::constants(node.number(6)?)
    } else if class == Class::Sampler as u8 {
        Format::UNKNOWN
    } else {
        let properties = node.child(node.1.len() - 1);
        let property = |tag| properties.tagged(tag).and_then(|index| properties.number(index)).unwrap_or(0);
        format(node.number(6)?, property(STRIDE_TAG), property(COMPONENT_TAG), channels(module, *node.1.get(1)?))
    };
    let is_coherent = class == Class::Write as u8 && node.number(7) == Some(1);
    Some(Record { id, global, binding, format: Format { is_coherent, ..format } })
}

/// How many channels a typed buffer has: its symbol is a struct that begins with a texel, or an array of such.
fn channels(module: &Module, symbol: Value) -> u32 {
    let types = &module.types;
    let arrays = std::iter::successors(types.pointee(module.constant_type(symbol)), |&ty| types.element(ty));
    arrays.last().and_then(|ty| types.members(ty).first()).map_or(4, |texel| types.leaf_count(texel.ty).min(4) as u32)
}

/// The format of one of DXIL's kinds of resource. `size` is a stride, or the size of a constant buffer.
pub(super) fn format(kind: u32, size: u32, component: u32, channels: u32) -> Format {
    let component_size = match component {
        2 | 3 | 8 | 11 | 12 => 2,
        6 | 7 | 10 | 15 | 16 => 8,
        _ => 4,
    };
    match kind {
        // With minimum precision a 16-bit component takes 32 bits, so only its own module knows its size.
        10 if component_size > 2 => Format::elements(component_size * channels),
        11 => Format::elements(1),
        12 => Format::elements(size),
        13 => Format::constants(size),
        _ => Format::UNKNOWN,
    }
}
