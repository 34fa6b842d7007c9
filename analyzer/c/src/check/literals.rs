//! Numbers, characters and strings.

use std::ops::Range;

use pathlens_ir::{Data, Name, TypeId};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::types::Rank;
use super::{Checked, Checker, error};
use crate::literal::{self, Encoding, FloatKind, LiteralError};
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind};
use crate::{Charset, limits};

impl<'a> Checker<'a> {
    pub(super) fn constant(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (text, at) = (&**node.text(), node.extent());
        let constant = if !text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            self.character(text, at)
        } else if let Some(unsupported) = self.unusual_number(text, at) {
            Ok(unsupported)
        } else if literal::is_floating(text) {
            self.float(text, at)
        } else {
            self.integer(text, at)
        };
        let mut constant = constant.map_err(|problem| error(node, problem.to_string()))?;
        if let (ExprKind::Int(line), true) = (&constant.kind, node.words()[0].is_position) {
            constant.kind = ExprKind::Line(*line);
        }
        Ok(constant)
    }

    pub(super) fn string(&mut self, node: Node<'a>) -> Checked<Expr> {
        if node.words().iter().map(|word| word.text.len()).sum::<usize>() > limits::STRING_LENGTH {
            let limit = limits::STRING_LENGTH >> 20;
            return Err(error(node, format!("this string is longer than the limit of {limit} MiB")));
        }
        let mut encodings = node.words().iter().map(|word| literal::encoding(&word.text));
        let encoding = encodings.find(|encoding| *encoding != Encoding::Plain).unwrap_or(Encoding::Plain);
        let (mut units, held_as) = (vec![], self.held_as(encoding));
        let mut positions: Vec<Range<u64>> = vec![];
        for word in node.words() {
            let start = units.len() as u64;
            let piece = literal::string_in(&word.text, held_as, self.charset());
            units.extend(piece.map_err(|problem| error(node, problem.to_string()))?);
            if word.is_position {
                let start = positions.pop_if(|last| last.end == start).map_or(start, |last| last.start);
                positions.push(start..units.len() as u64);
            }
        }
        Ok(self.string_of(units, positions, encoding, node.extent()))
    }

    /// The name of a file or of a function, as a string.
    pub(super) fn position_string(&mut self, text: &str, at: Extent) -> Expr {
        let whole = std::iter::once(0..text.len() as u64).collect();
        self.string_of(text.bytes().map(u32::from).collect(), whole, Encoding::Plain, at)
    }

    pub(super) fn function_name(&mut self, at: Extent) -> Expr {
        let name = self.here.function.as_ref().map(|function| function.name.clone());
        self.position_string(&name.unwrap_or_default(), at)
    }

    /// Equal strings are one symbol, if the same units of each tell a position.
    fn string_of(
        &mut self,
        mut units: Vec<u32>,
        mut positions: Vec<Range<u64>>,
        encoding: Encoding,
        at: Extent,
    ) -> Expr {
        let is_position = positions.first() == Some(&(0..units.len() as u64));
        units.push(0);
        let size = self.held_as(encoding).unit_size() as usize;
        positions.iter_mut().for_each(|range| *range = range.start * size as u64..range.end * size as u64);
        let mut seed = size as u64;
        for end in positions.iter().flat_map(|range| [range.start, range.end]) {
            seed = xxh3_64_with_seed(&end.to_le_bytes(), seed);
        }
        let bytes: Vec<_> =
            units.iter().flat_map(|unit| self.types.target.bytes((*unit).into(), size)).collect();
        let element = self.unit_type(encoding);
        let ty = self.types.array_of(element, Some(units.len() as u64));
        let name = Name::from(format!(".str.{:016x}", xxh3_64_with_seed(&bytes, seed)));
        let id = self.by_name.get(&name).copied().unwrap_or_else(|| {
            let id = self.new_symbol(name, ty, at.span(self.here.words));
            self.define_data(
                id,
                Data { bytes, addresses: vec![], is_read_only: true, is_position, positions },
            );
            id
        });
        // It stands at its first use, which an edit may have moved.
        let (span, own) = (at.span(self.here.words), &mut self.entity(id).symbol.span);
        if span.file == own.file && span.start < own.start {
            *own = span;
        }
        Expr { kind: ExprKind::Global(id), ty, at }
    }

    pub(super) fn is_string(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Global(id) if self.symbol(id).name.starts_with(".str."))
    }

    pub(super) fn int(&self, number: i128, ty: TypeId, at: Extent) -> Expr {
        Expr { kind: ExprKind::Int(self.wrap(number, ty)), ty, at }
    }

    pub(super) fn wrap(&self, number: i128, ty: TypeId) -> u128 {
        self.types.int_type(ty).map_or(0, |ty| ty.wrap(number))
    }

    fn charset(&self) -> Charset {
        self.dialect.exec_charset.unwrap_or(Charset::DEFAULT)
    }

    fn held_as(&self, encoding: Encoding) -> Encoding {
        if encoding == Encoding::Wide && self.types.target.wchar_size == 2 {
            Encoding::Utf16
        } else {
            encoding
        }
    }

    fn unit_type(&self, encoding: Encoding) -> TypeId {
        match encoding {
            Encoding::Plain | Encoding::Utf8 => Some(self.types.char),
            Encoding::Wide => {
                self.types.integer_of_size(self.types.target.wchar_size, self.types.target.wchar_is_signed)
            }
            _ => self.types.integer_of_size(encoding.unit_size().into(), false),
        }
        .unwrap_or(self.types.int)
    }

    fn character(&self, text: &str, at: Extent) -> Result<Expr, LiteralError> {
        let character = literal::character_in(text, self.types.target.char_is_signed, self.charset())?;
        let ty = match character.encoding {
            Encoding::Plain => self.types.int,
            Encoding::Utf8 => self.types.integer(Rank::Char, false),
            encoding => self.unit_type(encoding),
        };
        Ok(self.int(character.value.into(), ty, at))
    }

    fn unusual_number(&mut self, text: &str, at: Extent) -> Option<Expr> {
        let ends_with = |suffixes: &[&str]| suffixes.iter().any(|suffix| text.ends_with(suffix));
        let ty = if text.contains(['i', 'I', 'j', 'J']) && literal::is_floating(text) || ends_with(&["i"]) {
            self.complex(self.types.double)?
        } else if literal::is_floating(text) && ends_with(&["f128", "F128", "q", "Q", "f16", "F16"]) {
            self.built_in_type(if text.ends_with("16") { "_Float16" } else { "_Float128" })?
        } else {
            return None;
        };
        Some(self.unsupported_type(ty, ty, at))
    }

    fn float(&self, text: &str, at: Extent) -> Result<Expr, LiteralError> {
        let float = literal::float(text)?;
        let ty = match float.kind {
            FloatKind::Float => self.types.float,
            FloatKind::Double if self.dialect.has_single_constants => self.types.float,
            FloatKind::Double => self.types.double,
            FloatKind::LongDouble => self.types.long_double,
        };
        Ok(Expr { kind: ExprKind::Float(float.value(self.types.constant_width(ty))?), ty, at })
    }

    /// Its type is the first that holds it, of those that its suffix and its base allow.
    fn integer(&self, text: &str, at: Extent) -> Result<Expr, LiteralError> {
        let integer = literal::integer(text)?;
        let too_large = || LiteralError::TooLarge(text.into());
        let number = i128::from(u64::try_from(integer.value).map_err(|_| too_large())?);
        let is_allowed = |signed: bool| match signed {
            true => !integer.is_unsigned,
            false => integer.is_unsigned || integer.radix != 10,
        };
        let ranks = Rank::ALL.into_iter().skip(Rank::Int as usize + usize::from(integer.longs));
        (ranks.flat_map(|rank| [(rank, true), (rank, false)]))
            .filter(|(_, signed)| is_allowed(*signed))
            .map(|(rank, signed)| self.types.integer(rank, signed))
            .find(|ty| self.fits(number, *ty))
            .map(|ty| self.int(number, ty, at))
            .ok_or_else(too_large)
    }
}
