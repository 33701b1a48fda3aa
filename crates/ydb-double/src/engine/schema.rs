//! `CREATE`, `ALTER` and `DROP`. Each statement takes effect whole or not at all, and on its own.

use std::iter::zip;
use std::time::Duration;

use crate::failure::{Result, failure, require};
use crate::store::{Database, Definition, Key, Table, is_name};
use crate::value::{Primitive, Type, Value, integer_range};
use crate::yql::{Column, Index, SchemaAction, SchemaStatement, Setting};
use crate::{Ttl, limits};

pub fn change_schema(database: &mut Database, SchemaStatement { path, action }: &SchemaStatement) -> Result<()> {
    let schema_version = database.next_version();
    let catalog = &mut database.catalog;
    let exists = catalog.tables.contains_key(path);
    match action {
        SchemaAction::Create { if_absent: true, .. } if exists => {}
        SchemaAction::Drop { if_present: true } if !exists => {}
        SchemaAction::Create { columns, key, settings, .. } => {
            catalog.check_new_path(path)?;
            catalog.tables.insert(path.clone(), Table { schema_version, ..create(columns, key, settings)? });
        }
        SchemaAction::Drop { .. } => {
            catalog.table(path)?;
            catalog.tables.remove(path);
        }
        _ => {
            let table = catalog.table_mut(path)?;
            table.definition = altered(table.definition.clone(), action)?;
            table.schema_version = schema_version;
            if let SchemaAction::AddColumn(column) = action {
                table.widen_rows(&column.default);
            }
        }
    }
    Ok(())
}

fn create(columns: &[Column], key: &[String], settings: &[Setting]) -> Result<Table> {
    let mut definition = Definition::default();
    columns.iter().try_for_each(|column| add_column(&mut definition, column))?;
    require!(key.len() <= limits::KEY_COLUMNS, GenericError, "a key has at most {} columns", limits::KEY_COLUMNS);
    for name in key {
        let position = definition.position(name)?;
        require!(columns[position].ty.is_ordered(), GenericError, "the type of {name} cannot be part of a key");
        require!(!definition.key.contains(&position), GenericError, "the key names {name} twice");
        definition.key.push(position);
    }
    let key_types = Vec::from_iter(definition.key.iter().map(|&position| &columns[position].ty));
    let mut borders = Vec::new();
    for setting in settings {
        match setting {
            Setting::UniformPartitions(count) => borders = uniform_borders(key_types[0], *count)?,
            Setting::PartitionAtKeys(keys) => borders = listed_borders(&key_types, keys)?,
            _ => set(&mut definition, setting)?,
        }
    }
    Ok(Table { definition, borders, ..Table::default() })
}

fn altered(mut definition: Definition, action: &SchemaAction) -> Result<Definition> {
    match action {
        SchemaAction::AddColumn(column) => {
            let fillable = column.ty.is_nullable() || column.default != Value::Null;
            require!(fillable, GenericError, "NOT NULL column {} needs a DEFAULT", column.name);
            add_column(&mut definition, column)?;
        }
        SchemaAction::AddIndex(index) => add_index(&mut definition, index)?,
        SchemaAction::DropIndex(name) => {
            definition.indexes.remove(definition.index_position(name)?);
        }
        SchemaAction::RenameIndex { from, to } => {
            let position = definition.index_position(from)?;
            check_index_name(&definition, to)?;
            definition.indexes[position].name.clone_from(to);
        }
        SchemaAction::Set(settings) => settings.iter().try_for_each(|setting| set(&mut definition, setting))?,
        SchemaAction::ResetTtl => definition.ttl = None,
        SchemaAction::Create { .. } | SchemaAction::Drop { .. } => {}
    }
    Ok(definition)
}

fn add_column(definition: &mut Definition, column: &Column) -> Result<()> {
    let name = &column.name;
    require!(is_name(name, "-_") && !name.starts_with("__ydb_"), SchemeError, "{name:?} is not a valid column name");
    require!(definition.position(name).is_err(), GenericError, "column {name} already exists");
    require!(
        definition.columns.len() < limits::COLUMNS,
        GenericError,
        "a table has at most {} columns",
        limits::COLUMNS
    );
    definition.columns.push(column.clone());
    Ok(())
}

fn add_index(definition: &mut Definition, index: &Index) -> Result<()> {
    require!(!index.unique, PreconditionFailed, "adding a unique index to an existing table is off by default");
    check_index_name(definition, &index.name)?;
    require!(
        definition.indexes.len() < limits::INDEXES,
        GenericError,
        "a table has at most {} indexes",
        limits::INDEXES
    );
    for name in index.columns.iter().chain(&index.cover) {
        definition.position(name)?;
    }
    definition.indexes.push(index.clone());
    Ok(())
}

fn check_index_name(definition: &Definition, name: &str) -> Result<()> {
    require!(is_name(name, ".-_"), SchemeError, "{name:?} is not a valid index name");
    require!(definition.index_position(name).is_err(), SchemeError, "index {name} already exists");
    Ok(())
}

fn set(definition: &mut Definition, setting: &Setting) -> Result<()> {
    let partitioning = &mut definition.partitioning;
    match *setting {
        Setting::SplitBySize(enabled) => partitioning.by_size = enabled,
        Setting::SplitByLoad(enabled) => partitioning.by_load = enabled,
        Setting::PartitionSizeMb(size) => partitioning.size_mb = size,
        Setting::MinPartitions(count) => partitioning.min_partitions = shard_count(count)?,
        Setting::MaxPartitions(count) => partitioning.max_partitions = shard_count(count)?,
        Setting::ReadReplicas(count) => {
            require!(count <= limits::READ_REPLICAS, GenericError, "at most {} read replicas", limits::READ_REPLICAS);
            partitioning.read_replicas = count;
        }
        Setting::Ttl { after, ref column, unit } => {
            let ty = definition.columns[definition.position(column)?].ty.required();
            let unit = match (ty, unit) {
                (Type::Primitive(Primitive::Date), None) => Duration::from_secs(86_400),
                (Type::Primitive(Primitive::Datetime), None) => Duration::from_secs(1),
                (Type::Primitive(Primitive::Timestamp), None) => Duration::from_micros(1),
                (Type::Primitive(Primitive::Uint32 | Primitive::Uint64), Some(unit)) => unit,
                _ => {
                    return Err(failure!(
                        GenericError,
                        "TTL needs a date type, or Uint32 or Uint64 with a unit, not {ty}"
                    ));
                }
            };
            definition.ttl = Some(Ttl { column: column.clone(), after, unit });
        }
        Setting::UniformPartitions(_) | Setting::PartitionAtKeys(_) => {
            return Err(failure!(GenericError, "shard borders can be given only when a table is created"));
        }
    }
    Ok(())
}

fn shard_count(count: u64) -> Result<u64> {
    require!(count <= limits::SHARDS as u64, GenericError, "a table has at most {} shards", limits::SHARDS);
    Ok(count)
}

fn uniform_borders(first_column: &Type, count: u64) -> Result<Vec<Key>> {
    let values = match *first_column.required() {
        Type::Primitive(primitive @ (Primitive::Uint32 | Primitive::Uint64)) => integer_range(primitive),
        _ => None,
    };
    let values = values.ok_or_else(|| failure!(GenericError, "UNIFORM_PARTITIONS needs a Uint32 or Uint64 key"))?;
    let count = i128::from(shard_count(count)?);
    Ok((1..count).map(|shard| Key::of([&Value::Number((values.end() + 1) * shard / count)])).collect())
}

fn listed_borders(key_types: &[&Type], keys: &[Vec<Value>]) -> Result<Vec<Key>> {
    let is_prefix =
        |key: &Vec<Value>| key.len() <= key_types.len() && zip(key_types, key).all(|(t, v)| t.holds_literal(v));
    require!(keys.iter().all(is_prefix), GenericError, "PARTITION_AT_KEYS does not match the types of the key");
    require!(keys.is_sorted_by(|a, b| a < b), GenericError, "PARTITION_AT_KEYS must ascend");
    Ok(keys.iter().map(Key::of).collect())
}
