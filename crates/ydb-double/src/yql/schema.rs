//! The grammar of `CREATE TABLE`, `ALTER TABLE` and `DROP TABLE`.

use std::time::Duration;

use super::lexer::Token;
use super::parser::Parser;
use super::{Column, Index, SchemaAction, SchemaStatement, Setting};
use crate::failure::Result;
use crate::value::Value;

impl Parser<'_> {
    /// `None` if what comes next is not a schema statement.
    pub fn schema_statement(&mut self) -> Result<Option<SchemaStatement>> {
        let (path, action) = if self.accept("CREATE TABLE") {
            let if_absent = self.accept("IF NOT EXISTS");
            (self.name()?, self.definition(if_absent)?)
        } else if self.accept("DROP TABLE") {
            let if_present = self.accept("IF EXISTS");
            (self.name()?, SchemaAction::Drop { if_present })
        } else if self.accept("ALTER TABLE") {
            (self.name()?, self.alteration()?)
        } else {
            return Ok(None);
        };
        Ok(Some(SchemaStatement { path, action }))
    }

    fn definition(&mut self, if_absent: bool) -> Result<SchemaAction> {
        self.expect("(")?;
        let mut columns = Vec::new();
        while !self.accept("PRIMARY KEY") {
            columns.push(self.column_definition()?);
            self.expect(",")?;
        }
        let key = self.list(Self::name)?;
        self.expect(")")?;
        let settings = self.clause("WITH", |parser| parser.list(Self::setting))?.unwrap_or_default();
        Ok(SchemaAction::Create { if_absent, columns, key, settings })
    }

    fn column_definition(&mut self) -> Result<Column> {
        let (name, ty) = (self.name()?, self.primitive()?);
        let ty = if self.accept("NOT NULL") { ty } else { ty.optional() };
        let default = match self.clause("DEFAULT", Self::literal)? {
            None => Value::Null,
            Some((value, given)) if given == *ty.required() || ty.holds_literal(&value) => value,
            Some(_) => return Err(self.error(&format!("the default of {name} is not of type {ty}"))),
        };
        Ok(Column { name, ty, default })
    }

    fn alteration(&mut self) -> Result<SchemaAction> {
        Ok(if self.accept("ADD COLUMN") {
            SchemaAction::AddColumn(self.column_definition()?)
        } else if self.accept("ADD INDEX") {
            SchemaAction::AddIndex(self.index()?)
        } else if self.accept("DROP INDEX") {
            SchemaAction::DropIndex(self.name()?)
        } else if self.accept("RENAME INDEX") {
            let from = self.name()?;
            self.expect("TO")?;
            SchemaAction::RenameIndex { from, to: self.name()? }
        } else if self.accept("RESET ( TTL )") {
            SchemaAction::ResetTtl
        } else if self.accept("SET") {
            SchemaAction::Set(self.list(Self::setting)?)
        } else {
            return Err(self.error("expected an alteration that the double knows"));
        })
    }

    fn index(&mut self) -> Result<Index> {
        let name = self.name()?;
        self.expect("GLOBAL")?;
        let unique = self.accept("UNIQUE");
        let asynchronous = !self.accept("SYNC") && self.accept("ASYNC");
        if self.sees("USING") {
            return Err(self.error("the double has no vector or full-text indexes"));
        }
        self.expect("ON")?;
        let columns = self.list(Self::name)?;
        let cover = self.clause("COVER", |parser| parser.list(Self::name))?.unwrap_or_default();
        Ok(Index { name, unique, asynchronous, columns, cover })
    }

    fn setting(&mut self) -> Result<Setting> {
        Ok(if self.accept("AUTO_PARTITIONING_BY_SIZE =") {
            Setting::SplitBySize(self.switch()?)
        } else if self.accept("AUTO_PARTITIONING_BY_LOAD =") {
            Setting::SplitByLoad(self.switch()?)
        } else if self.accept("AUTO_PARTITIONING_PARTITION_SIZE_MB =") {
            Setting::PartitionSizeMb(self.count()?)
        } else if self.accept("AUTO_PARTITIONING_MIN_PARTITIONS_COUNT =") {
            Setting::MinPartitions(self.count()?)
        } else if self.accept("AUTO_PARTITIONING_MAX_PARTITIONS_COUNT =") {
            Setting::MaxPartitions(self.count()?)
        } else if self.accept("UNIFORM_PARTITIONS =") {
            Setting::UniformPartitions(self.count()?)
        } else if self.accept("PARTITION_AT_KEYS =") {
            Setting::PartitionAtKeys(self.list(Self::boundary)?)
        } else if self.accept("READ_REPLICAS_SETTINGS =") {
            let replicas = match self.string()?.split_once(':') {
                Some(("PER_AZ" | "ANY_AZ", count)) => count.parse().ok(),
                _ => None,
            };
            Setting::ReadReplicas(replicas.ok_or_else(|| self.error("replicas are given as PER_AZ:n or ANY_AZ:n"))?)
        } else if self.accept("TTL = Interval (") {
            self.ttl()?
        } else {
            return Err(self.error("expected a table setting that the double knows"));
        })
    }

    fn ttl(&mut self) -> Result<Setting> {
        let after = iso_duration(&self.string()?).ok_or_else(|| self.error("the interval is not like P1DT2H3M4S"))?;
        self.expect(") ON")?;
        let column = self.name()?;
        let units =
            [("SECONDS", 1_000_000_000), ("MILLISECONDS", 1_000_000), ("MICROSECONDS", 1_000), ("NANOSECONDS", 1)];
        let unit = units.into_iter().find(|(name, _)| self.accept(&format!("AS {name}")));
        Ok(Setting::Ttl { after, column, unit: unit.map(|(_, nanos)| Duration::from_nanos(nanos)) })
    }

    fn boundary(&mut self) -> Result<Vec<Value>> {
        let value = |parser: &mut Self| Ok(parser.literal()?.0);
        if self.sees("(") { self.list(value) } else { Ok(vec![value(self)?]) }
    }

    fn switch(&mut self) -> Result<bool> {
        if self.accept("DISABLED") { Ok(false) } else { self.expect("ENABLED").map(|()| true) }
    }

    fn count(&mut self) -> Result<u64> {
        self.take("a positive integer", |token| match *token {
            Token::Integer(count @ 1.., "") => Some(count),
            _ => None,
        })
    }
}

/// Reads an ISO 8601 duration of whole weeks, days, hours, minutes and seconds.
fn iso_duration(text: &str) -> Option<Duration> {
    let text = text.strip_prefix('P').filter(|text| text.contains(|c: char| c.is_ascii_digit()))?;
    let (date, time) = text.split_once('T').unwrap_or((text, ""));
    let mut seconds = 0;
    for (mut rest, units) in [(date, &[('W', 604_800), ('D', 86_400)][..]), (time, &[('H', 3600), ('M', 60), ('S', 1)])]
    {
        for &(letter, length) in units {
            if let Some((count, after)) = rest.split_once(letter) {
                seconds += u64::from(count.parse::<u32>().ok()?) * length;
                rest = after;
            }
        }
        if !rest.is_empty() {
            return None;
        }
    }
    Some(Duration::from_secs(seconds))
}
