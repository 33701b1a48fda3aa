//! Shapes on the globe, of the kinds that JanusGraph has.

use std::fmt::{self, Display, Formatter};

use super::MAX_NESTING;

/// In degrees.
#[derive(Clone, Copy, Debug)]
pub struct GeoPoint {
    pub latitude: f64,
    pub longitude: f64,
}

#[derive(Clone, Debug)]
pub enum Geoshape {
    Point(GeoPoint),
    Circle {
        center: GeoPoint,
        radius_km: f64,
    },
    Box {
        south_west: GeoPoint,
        north_east: GeoPoint,
    },
    Line(Vec<GeoPoint>),
    /// Its outer ring.
    Polygon(Vec<GeoPoint>),
    MultiPoint(Vec<GeoPoint>),
    MultiLine(Vec<Vec<GeoPoint>>),
    MultiPolygon(Vec<Vec<GeoPoint>>),
    Collection(Vec<Geoshape>),
}

impl Geoshape {
    /// The number by which JanusGraph's wire format names this kind.
    pub fn kind(&self) -> u8 {
        match self {
            Self::Point(_) => 0,
            Self::Circle { .. } => 1,
            Self::Box { .. } => 2,
            Self::Line(_) => 3,
            Self::Polygon(_) => 4,
            Self::MultiPoint(_) => 5,
            Self::MultiLine(_) => 6,
            Self::MultiPolygon(_) => 7,
            Self::Collection(_) => 8,
        }
    }

    /// Lays the shape out flat: its kind, then its counts and coordinates. Formats differ only in how they write those.
    pub fn write(&self, out: &mut impl FnMut(GeoPart)) {
        fn point(point: &GeoPoint, out: &mut impl FnMut(GeoPart)) {
            out(GeoPart::Number(point.latitude));
            out(GeoPart::Number(point.longitude));
        }
        fn line(points: &[GeoPoint], out: &mut impl FnMut(GeoPart)) {
            out(GeoPart::Count(points.len()));
            points.iter().for_each(|each| point(each, out));
        }
        out(GeoPart::Count(self.kind().into()));
        match self {
            Self::Point(only) => point(only, out),
            Self::Circle { center, radius_km } => {
                point(center, out);
                out(GeoPart::Number(*radius_km));
            }
            Self::Box { south_west, north_east } => {
                point(south_west, out);
                point(north_east, out);
            }
            Self::Line(points) | Self::Polygon(points) | Self::MultiPoint(points) => line(points, out),
            Self::MultiLine(lines) | Self::MultiPolygon(lines) => {
                out(GeoPart::Count(lines.len()));
                lines.iter().for_each(|points| line(points, out));
            }
            Self::Collection(shapes) => {
                out(GeoPart::Count(shapes.len()));
                shapes.iter().for_each(|shape| shape.write(out));
            }
        }
    }

    /// The reverse of [`Self::write`].
    pub fn read<S: GeoSource>(source: &mut S) -> Result<Self, S::Error> {
        Self::read_within(source, MAX_NESTING)
    }

    fn read_within<S: GeoSource>(source: &mut S, levels: usize) -> Result<Self, S::Error> {
        fn point<S: GeoSource>(source: &mut S) -> Result<GeoPoint, S::Error> {
            Ok(GeoPoint { latitude: source.number()?, longitude: source.number()? })
        }
        fn many<S: GeoSource, T>(
            source: &mut S,
            one: impl Fn(&mut S) -> Result<T, S::Error>,
        ) -> Result<Vec<T>, S::Error> {
            (0..source.count()?).map(|_| one(source)).collect()
        }
        let line = |source: &mut S| many(source, point);
        Ok(match source.count()? {
            0 => Self::Point(point(source)?),
            1 => Self::Circle { center: point(source)?, radius_km: source.number()? },
            2 => Self::Box { south_west: point(source)?, north_east: point(source)? },
            3 => Self::Line(line(source)?),
            4 => Self::Polygon(line(source)?),
            5 => Self::MultiPoint(line(source)?),
            6 => Self::MultiLine(many(source, line)?),
            7 => Self::MultiPolygon(many(source, line)?),
            8 if levels > 0 => Self::Collection(many(source, |source| Self::read_within(source, levels - 1))?),
            _ => return Err(source.malformed()),
        })
    }

    /// How deep collections nest in it.
    pub(crate) fn nesting(&self) -> usize {
        match self {
            Self::Collection(shapes) => 1 + shapes.iter().map(Self::nesting).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// What identifies the shape, for equality, hashing and order.
    pub(crate) fn words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        self.write(&mut |part| {
            words.push(match part {
                GeoPart::Count(count) => count as u64,
                GeoPart::Number(number) => number.to_bits(),
            })
        });
        words
    }
}

/// A piece of a shape laid out flat.
#[derive(Clone, Copy, Debug)]
pub enum GeoPart {
    /// A kind or a length.
    Count(usize),
    Number(f64),
}

/// Gives back the [`GeoPart`]s of one format.
pub trait GeoSource {
    type Error;

    fn count(&mut self) -> Result<usize, Self::Error>;
    fn number(&mut self) -> Result<f64, Self::Error>;
    /// The error for an unknown kind, or for nesting past [`MAX_NESTING`].
    fn malformed(&self) -> Self::Error;
}

/// Well-known text, which puts longitude first.
impl Display for Geoshape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fn group<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
            format!("({})", items.iter().map(text).collect::<Vec<_>>().join(", "))
        }
        let point = |point: &GeoPoint| format!("{} {}", point.longitude, point.latitude);
        let line = |points: &Vec<GeoPoint>| group(points, point);
        match self {
            Self::Point(only) => write!(f, "POINT ({})", point(only)),
            Self::Circle { center, radius_km } => {
                write!(f, "BUFFER (POINT ({}), {})", point(center), radius_km / KM_PER_DEGREE)
            }
            Self::Box { south_west: low, north_east: high } => {
                write!(f, "ENVELOPE ({}, {}, {}, {})", low.longitude, high.longitude, high.latitude, low.latitude)
            }
            Self::Line(points) => write!(f, "LINESTRING {}", line(points)),
            Self::Polygon(points) => write!(f, "POLYGON ({})", line(points)),
            Self::MultiPoint(points) => write!(f, "MULTIPOINT {}", group(points, |each| format!("({})", point(each)))),
            Self::MultiLine(lines) => write!(f, "MULTILINESTRING {}", group(lines, line)),
            Self::MultiPolygon(rings) => write!(f, "MULTIPOLYGON {}", group(rings, |ring| format!("({})", line(ring)))),
            Self::Collection(shapes) => write!(f, "GEOMETRYCOLLECTION {}", group(shapes, Self::to_string)),
        }
    }
}

/// Along a great circle, at the Earth's mean radius.
const KM_PER_DEGREE: f64 = 6371.0087714 * std::f64::consts::PI / 180.0;
