package io.wirecol.orctool;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MapColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.StructColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.orc.TypeDescription;

/** Turns vectors into the plain values that orc_values.py describes. */
final class Values {
  static final BigInteger NANOS = BigInteger.valueOf(1_000_000_000);

  private Values() {}

  static List<Object> fields(TypeDescription struct, ColumnVector[] vectors, int row) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < vectors.length; i++) {
      values.add(at(struct.getChildren().get(i), vectors[i], row));
    }
    return values;
  }

  static BigInteger nanos(Timestamp time) {
    return BigInteger.valueOf(Math.floorDiv(time.getTime(), 1000)).multiply(NANOS)
        .add(BigInteger.valueOf(time.getNanos()));
  }

  static BigInteger unscaled(HiveDecimal decimal, TypeDescription type) {
    return decimal == null ? null : decimal.bigDecimalValue().setScale(type.getScale()).unscaledValue();
  }

  private static Object at(TypeDescription type, ColumnVector vector, int index) {
    int row = vector.isRepeating ? 0 : index;
    if (!vector.noNulls && vector.isNull[row]) {
      return null;
    } else if (vector instanceof LongColumnVector longs) {
      return longs.vector[row];
    } else if (vector instanceof DoubleColumnVector doubles) {
      return Double.doubleToLongBits(doubles.vector[row]);
    } else if (vector instanceof DecimalColumnVector decimals) {
      return unscaled(decimals.vector[row].getHiveDecimal(), type);
    } else if (vector instanceof TimestampColumnVector times) {
      return nanos(times.asScratchTimestamp(row));
    } else if (vector instanceof BytesColumnVector strings) {
      byte[] bytes = strings.length[row] == 0 ? new byte[0]
          : Arrays.copyOfRange(strings.vector[row], strings.start[row], strings.start[row] + strings.length[row]);
      return type.getCategory() == TypeDescription.Category.BINARY
          ? HexFormat.of().formatHex(bytes) : new String(bytes, StandardCharsets.UTF_8);
    } else if (vector instanceof StructColumnVector struct) {
      return fields(type, struct.fields, index);
    }
    List<Object> items = new ArrayList<>();
    if (vector instanceof ListColumnVector list) {
      for (int i = 0; i < list.lengths[row]; i++) {
        items.add(at(type.getChildren().get(0), list.child, (int) list.offsets[row] + i));
      }
    } else if (vector instanceof MapColumnVector map) {
      for (int i = 0; i < map.lengths[row]; i++) {
        items.add(fields(type, new ColumnVector[] {map.keys, map.values}, (int) map.offsets[row] + i));
      }
    }
    return items;
  }
}
