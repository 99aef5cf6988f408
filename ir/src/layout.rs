//! Data layouts: how large and how aligned scalars, vectors and pointers are.

use thiserror::Error;

/// An LLVM address space, or in SPIR-V the number of a storage class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddrSpace(pub u32);

impl AddrSpace {
    /// The SPIR-V storage class of this number, if there is one.
    pub fn storage_class(self) -> Option<spirv::StorageClass> {
        spirv::StorageClass::from_u32(self.0)
    }
}

impl From<spirv::StorageClass> for AddrSpace {
    fn from(class: spirv::StorageClass) -> AddrSpace {
        AddrSpace(class as u32)
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// One byte, which any address has.
    pub const ONE: Align = Align(0);
    /// 4,096 bytes.
    pub const PAGE: Align = Align(12);

    /// `None` unless `bytes` is a power of two of at most 2^32.
    pub fn new(bytes: u64) -> Option<Align> {
        (bytes.is_power_of_two() && bytes <= 1 << 32).then(|| Align(bytes.trailing_zeros() as u8))
    }

    /// The smallest alignment of at least `bytes`.
    pub fn covering(bytes: u64) -> Align {
        Align(bytes.min(1 << 32).next_power_of_two().trailing_zeros() as u8)
    }

    /// The alignment as a number of bytes.
    #[inline]
    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is known of an address `offset` bytes from one of this alignment.
    pub fn at_offset(self, offset: u64) -> Align {
        Align(self.0.min(offset.trailing_zeros() as u8))
    }

    /// The least multiple of the alignment that is not below `size`. It saturates.
    pub fn round_up(self, size: u64) -> u64 {
        size.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }
}

/// The alignment that a type needs, and the one that its variables get when they state none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alignments {
    pub abi: Align,
    pub preferred: Align,
}

impl Alignments {
    pub(crate) fn both(align: Align) -> Alignments {
        Alignments { abi: align, preferred: align }
    }

    fn natural(bits: u64) -> Alignments {
        Alignments::both(Align::covering(bits.div_ceil(8)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PointerSpec {
    space: AddrSpace,
    bits: u32,
    index_bits: u32,
    align: Alignments,
}

/// What a target's `datalayout` string says. [`Types`](crate::Types) works out sizes and offsets from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    pub big_endian: bool,
    /// Where an `alloca` that names no address space is expected.
    pub alloca_space: AddrSpace,
    /// Where a function that names no address space is.
    pub program_space: AddrSpace,
    /// Whether a vector is its lanes' bits side by side, as in LLVM. Otherwise it is laid out like an array.
    pub packed_vectors: bool,
    element_aligned_vectors: bool,
    /// Each of these three is sorted by width.
    ints: Vec<(u64, Alignments)>,
    floats: Vec<(u64, Alignments)>,
    vectors: Vec<(u64, Alignments)>,
    /// Address space 0 comes first.
    pointers: Vec<PointerSpec>,
    pub(crate) aggregate: Alignments,
}

/// The part of a `datalayout` string that could not be read.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("`{0}` is not a valid part of a data layout")]
pub struct LayoutError(pub String);

impl Default for DataLayout {
    /// What LLVM uses for a module that states no layout.
    fn default() -> DataLayout {
        let natural = |widths: &[u64]| widths.iter().map(|&bits| (bits, Alignments::natural(bits))).collect::<Vec<_>>();
        let mut ints = natural(&[1, 8, 16, 32]);
        ints.push((64, Alignments { abi: Align(2), preferred: Align(3) }));
        DataLayout {
            text: String::new(),
            big_endian: false,
            alloca_space: AddrSpace(0),
            program_space: AddrSpace(0),
            packed_vectors: true,
            element_aligned_vectors: false,
            ints,
            floats: natural(&[16, 32, 64, 128]),
            vectors: natural(&[64, 128]),
            pointers: vec![PointerSpec {
                space: AddrSpace(0),
                bits: 64,
                index_bits: 64,
                align: Alignments::natural(64),
            }],
            aggregate: Alignments { abi: Align::ONE, preferred: Align(3) },
        }
    }
}

impl DataLayout {
    /// The layout of SPIR-V memory that has no layout decorations. Programs cannot observe it.
    pub fn logical() -> DataLayout {
        let mut layout = DataLayout { packed_vectors: false, element_aligned_vectors: true, ..DataLayout::default() };
        set(&mut layout.ints, 1, Alignments::natural(32));
        layout
    }

    /// Reads the string of `target datalayout`. DXC's `i8:32`, which current LLVM refuses, is accepted.
    pub fn parse(text: &str) -> Result<DataLayout, LayoutError> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        for spec in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(spec).ok_or_else(|| LayoutError(spec.to_owned()))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, spec: &str) -> Option<()> {
        let (head, rest) = spec.split_once(':').unwrap_or((spec, ""));
        let (letters, number) = head.split_at(head.find(|c: char| c.is_ascii_digit()).unwrap_or(head.len()));
        let number = || if number.is_empty() { Some(0) } else { number.parse::<u32>().ok() };
        let fields = || rest.split(':').map(|field| field.parse::<u32>().ok()).collect::<Option<Vec<_>>>();
        match letters {
            "e" | "E" => self.big_endian = letters == "E",
            "ve" => self.element_aligned_vectors = true,
            "A" => self.alloca_space = AddrSpace(number()?),
            "P" => self.program_space = AddrSpace(number()?),
            "i" => set(&mut self.ints, number()?.into(), alignments(&fields()?)?),
            "f" => set(&mut self.floats, number()?.into(), alignments(&fields()?)?),
            "v" => set(&mut self.vectors, number()?.into(), alignments(&fields()?)?),
            "a" => self.aggregate = alignments(&fields()?)?,
            "p" | "pu" | "pe" | "pue" | "peu" => {
                let fields = fields()?;
                let bits = *fields.first().filter(|&&bits| bits > 0)?;
                let index_bits =
                    fields.get(3).map_or(Some(bits), |index| (1..=bits).contains(index).then_some(*index))?;
                let spec =
                    PointerSpec { space: AddrSpace(number()?), bits, index_bits, align: alignments(&fields[1..])? };
                match self.pointers.iter_mut().find(|old| old.space == spec.space) {
                    Some(old) => *old = spec,
                    None => self.pointers.push(spec),
                }
            }
            // Mangling, native widths, the stack and the alignment of code: none of them moves data.
            "m" | "n" | "ni" | "S" | "s" | "G" | "Fi" | "Fn" => {}
            _ => return None,
        }
        Some(())
    }

    /// The string that this layout was read from; empty for the default.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The width of a pointer in memory.
    pub fn pointer_bits(&self, space: AddrSpace) -> u32 {
        self.pointer(space).bits
    }

    /// The width in which offsets from a pointer are computed.
    pub fn index_bits(&self, space: AddrSpace) -> u32 {
        self.pointer(space).index_bits
    }

    fn pointer(&self, space: AddrSpace) -> &PointerSpec {
        self.pointers.iter().find(|spec| spec.space == space).unwrap_or(&self.pointers[0])
    }

    pub(crate) fn pointer_align(&self, space: AddrSpace) -> Alignments {
        self.pointer(space).align
    }

    /// An unlisted width takes the alignment of the next wider one, or else of the widest.
    pub(crate) fn int_align(&self, bits: u64) -> Alignments {
        self.ints.iter().find(|entry| entry.0 >= bits).unwrap_or(&self.ints[self.ints.len() - 1]).1
    }

    pub(crate) fn float_align(&self, bits: u64) -> Alignments {
        listed(&self.floats, bits)
    }

    pub(crate) fn vector_align(&self, bits: u64, element: Alignments) -> Alignments {
        if self.element_aligned_vectors { element } else { listed(&self.vectors, bits) }
    }
}

fn listed(table: &[(u64, Alignments)], bits: u64) -> Alignments {
    table.iter().find(|entry| entry.0 == bits).map_or(Alignments::natural(bits), |entry| entry.1)
}

fn set(table: &mut Vec<(u64, Alignments)>, bits: u64, align: Alignments) {
    match table.binary_search_by_key(&bits, |entry| entry.0) {
        Ok(index) => table[index].1 = align,
        Err(index) => table.insert(index, (bits, align)),
    }
}

fn alignments(bits: &[u32]) -> Option<Alignments> {
    let align = |bits: u32| bits.is_multiple_of(8).then(|| Align::new(u64::from(bits / 8).max(1))).flatten();
    let abi = align(*bits.first()?)?;
    Some(Alignments { abi, preferred: bits.get(1).map_or(Some(abi), |&bits| align(bits))?.max(abi) })
}
