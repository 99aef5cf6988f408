//! A quick first look at a file: where each of its entities is, and which dialect it is in.

use passproof_ir::Dialect;

use super::cursor::Result;
use super::lexer::{Kind, Lexer};
use crate::ErrorKind;

const DXC_TRIPLE: &str = "dxil-ms-dx";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entity {
    Target,
    Type,
    Global,
    Function,
    Attributes,
    Metadata,
    /// `source_filename`, a comdat or module assembly.
    Line,
    /// Use-list orders and summaries, which describe the very file that they are in.
    Ignored,
}

pub(super) struct Outline<'s> {
    source: &'s str,
    /// Each runs to the start of the next.
    starts: Vec<(Entity, usize)>,
}

impl<'s> Outline<'s> {
    pub(super) fn new(source: &'s str, start: usize) -> Result<Outline<'s>> {
        let mut input = Lexer::new(source, start);
        let mut starts = Vec::new();
        while input.token.kind != Kind::End {
            match entity_at(&input) {
                Some(entity) => starts.push((entity, input.token.start)),
                None if starts.is_empty() => return Err(input.expected("a definition or declaration of LLVM IR")),
                None => {}
            }
            match input.token.kind {
                Kind::Mark(b'{') => input.skip(b'{', b'}')?,
                Kind::Mark(b'[') => input.skip(b'[', b']')?,
                Kind::Mark(b'"') => return Err(input.token.error(ErrorKind::Syntax, "this string is never closed")),
                _ => input.advance(),
            }
        }
        Ok(Outline { source, starts })
    }

    /// A lexer for each entity of this kind, which ends where the entity does.
    pub(super) fn each(&self, kind: Entity) -> impl Iterator<Item = Lexer<'s>> {
        self.starts.iter().enumerate().filter(move |(_, entry)| entry.0 == kind).map(|(index, &(_, start))| {
            Lexer::new(&self.source[..self.starts.get(index + 1).map_or(self.source.len(), |next| next.1)], start)
        })
    }

    /// DXC's text has its triple, layout or names, and nothing that only later LLVM has. Typed pointers in any other
    /// file are made opaque, as LLVM 22 makes them.
    pub(super) fn dialect(&self, triple: &str, layout: &str) -> Dialect {
        let mut is_dxc = triple == DXC_TRIPLE || layout.split('-').any(|part| part == "i8:32");
        if !(is_dxc || triple.is_empty() && memchr::memmem::find(self.source.as_bytes(), b"dx.").is_some()) {
            return Dialect::Llvm;
        }
        let mut input = Lexer::new(self.source, self.starts.first().map_or(self.source.len(), |first| first.1));
        loop {
            let token = input.take();
            match token.kind {
                Kind::Word if matches!(token.text, "ptr" | "poison" | "freeze" | "splat") => return Dialect::Llvm,
                Kind::Global | Kind::Local | Kind::Metadata => is_dxc |= token.text[1..].starts_with("dx."),
                Kind::End => return if is_dxc { Dialect::Dxc } else { Dialect::Llvm },
                _ => {}
            }
        }
    }
}

fn entity_at(input: &Lexer) -> Option<Entity> {
    let defined = |entity| (input.peek().kind == Kind::Mark(b'=')).then_some(entity);
    match input.token.kind {
        Kind::Local => defined(Entity::Type),
        Kind::Global => defined(Entity::Global),
        Kind::Metadata => defined(Entity::Metadata),
        Kind::Comdat => defined(Entity::Line),
        Kind::Mark(b'^') => Some(Entity::Ignored),
        _ => match input.word() {
            "define" | "declare" => Some(Entity::Function),
            "attributes" => Some(Entity::Attributes),
            "target" if input.peek().kind == Kind::Word => Some(Entity::Target),
            "source_filename" | "module" => Some(Entity::Line),
            "uselistorder" | "uselistorder_bb" | "deplibs" => Some(Entity::Ignored),
            _ => None,
        },
    }
}
