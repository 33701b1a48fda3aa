//! Reads JanusGraph's shapes: GeoJSON, which puts longitude first, with circles added.

use yanus_graph_codec::{GeoPoint, Geoshape};

use super::node::{Form, Node, Result};

impl Node<'_> {
    pub(super) fn shape(self) -> Result<Geoshape> {
        let object = self.deeper()?.map()?;
        if let Some(geometry) = object.get("geometry") {
            return geometry.shape();
        }
        let coordinates = || object.required("coordinates");
        Ok(match object.optional("type", Node::string)?.as_str() {
            "" | "Point" => Geoshape::Point(coordinates()?.point()?),
            "Circle" => {
                Geoshape::Circle { center: coordinates()?.point()?, radius_km: object.required("radius")?.real()? }
            }
            "LineString" => Geoshape::Line(coordinates()?.line()?),
            "MultiPoint" => Geoshape::MultiPoint(coordinates()?.line()?),
            "MultiLineString" => Geoshape::MultiLine(coordinates()?.list(Self::line)?),
            "Polygon" => Geoshape::Polygon(coordinates()?.outer_ring()?),
            "MultiPolygon" => Geoshape::MultiPolygon(coordinates()?.list(Self::outer_ring)?),
            "GeometryCollection" => Geoshape::Collection(object.required("geometries")?.list(Self::shape)?),
            other => return Err(self.error(format!("`{other:.60}` is not a kind of shape"))),
        })
    }

    fn point(self) -> Result<GeoPoint> {
        match self.list(Self::real)?[..] {
            [longitude, latitude] => Ok(GeoPoint { latitude, longitude }),
            _ => Err(self.error("a point is a longitude and a latitude")),
        }
    }

    fn line(self) -> Result<Vec<GeoPoint>> {
        self.list(Self::point)
    }

    fn outer_ring(self) -> Result<Vec<GeoPoint>> {
        let rings = <[_; 1]>::try_from(self.list(Self::line)?);
        rings.map(|[ring]| ring).map_err(|_| self.error("a polygon must have one ring, and no holes"))
    }

    fn real(self) -> Result<f64> {
        self.value()?.as_f64().ok_or_else(|| self.error("expected a number"))
    }

    fn list<T>(self, item: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        match self.form()? {
            Form::Typed(_, body) => body.each(item),
            _ => self.each(item),
        }
    }
}
