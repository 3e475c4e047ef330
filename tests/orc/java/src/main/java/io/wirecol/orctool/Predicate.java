package io.wirecol.orctool;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.io.sarg.PredicateLeaf;
import org.apache.hadoop.hive.ql.io.sarg.SearchArgument;
import org.apache.hadoop.hive.ql.io.sarg.SearchArgumentFactory;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;

/** A comparison of a column with a plain value. */
record Predicate(String column, PredicateLeaf.Type type, String operator, String value, int scale) {
  SearchArgument build() {
    SearchArgument.Builder all = SearchArgumentFactory.newBuilder(Server.CONFIGURATION).startAnd();
    return (switch (operator) {
      case "eq" -> all.equals(column, type, literal());
      case "lt" -> all.lessThan(column, type, literal());
      case "le" -> all.lessThanEquals(column, type, literal());
      case "ge" -> all.startNot().lessThan(column, type, literal()).end();
      case "gt" -> all.startNot().lessThanEquals(column, type, literal()).end();
      case "null" -> all.isNull(column, type);
      default -> throw new IllegalArgumentException(operator);
    }).end().build();
  }

  private Object literal() {
    return switch (type) {
      case BOOLEAN -> value.equals("1");
      case LONG -> Long.valueOf(value);
      case FLOAT -> Double.longBitsToDouble(Long.parseLong(value));
      case STRING -> value;
      case DATE -> java.sql.Date.valueOf(LocalDate.ofEpochDay(Long.parseLong(value)));
      case DECIMAL -> new HiveDecimalWritable(HiveDecimal.create(new BigDecimal(new BigInteger(value), scale)));
      case TIMESTAMP -> {
        BigInteger[] parts = new BigInteger(value).divideAndRemainder(Values.NANOS);
        yield Timestamp.from(Instant.ofEpochSecond(parts[0].longValueExact(), parts[1].longValue()));
      }
    };
  }
}
