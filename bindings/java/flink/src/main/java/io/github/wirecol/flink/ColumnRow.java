package io.github.wirecol.flink;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/** One row of a batch of heap columns. Nothing is boxed, and a field that is not read costs nothing more. */
final class ColumnRow implements RowData {
    private final HeapColumn[] columns;
    private final int row;
    private RowKind kind = RowKind.INSERT;

    ColumnRow(HeapColumn[] columns, int row) {
        this.columns = columns;
        this.row = row;
    }

    @Override
    public int getArity() {
        return columns.length;
    }

    @Override
    public RowKind getRowKind() {
        return kind;
    }

    @Override
    public void setRowKind(RowKind rowKind) {
        kind = rowKind;
    }

    @Override
    public boolean isNullAt(int field) {
        return columns[field].isNull(row);
    }

    @Override
    public boolean getBoolean(int field) {
        return columns[field].getBoolean(row);
    }

    @Override
    public byte getByte(int field) {
        return columns[field].getByte(row);
    }

    @Override
    public short getShort(int field) {
        return columns[field].getShort(row);
    }

    @Override
    public int getInt(int field) {
        return columns[field].getInt(row);
    }

    @Override
    public long getLong(int field) {
        return columns[field].getLong(row);
    }

    @Override
    public float getFloat(int field) {
        return columns[field].getFloat(row);
    }

    @Override
    public double getDouble(int field) {
        return columns[field].getDouble(row);
    }

    @Override
    public StringData getString(int field) {
        return columns[field].getString(row);
    }

    @Override
    public byte[] getBinary(int field) {
        return columns[field].getBinary(row);
    }

    @Override
    public ArrayData getArray(int field) {
        return columns[field].getArray(row);
    }

    @Override
    public MapData getMap(int field) {
        return columns[field].getMap(row);
    }

    @Override
    public RowData getRow(int field, int arity) {
        return columns[field].getRow(row);
    }

    @Override
    public DecimalData getDecimal(int field, int precision, int scale) {
        throw notProtobuf();
    }

    @Override
    public TimestampData getTimestamp(int field, int precision) {
        throw notProtobuf();
    }

    @Override
    public <T> RawValueData<T> getRawValue(int field) {
        throw notProtobuf();
    }

    @Override
    public Variant getVariant(int field) {
        throw notProtobuf();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ColumnRow that && toGeneric().equals(that.toGeneric());
    }

    @Override
    public int hashCode() {
        return toGeneric().hashCode();
    }

    @Override
    public String toString() {
        return toGeneric().toString();
    }

    private GenericRowData toGeneric() {
        GenericRowData generic = new GenericRowData(kind, columns.length);
        for (int i = 0; i < columns.length; i++) {
            generic.setField(i, columns[i].get(row));
        }
        return generic;
    }

    private static RuntimeException notProtobuf() {
        return new UnsupportedOperationException("no protobuf field has this type");
    }
}
