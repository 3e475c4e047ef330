package io.github.wirecol.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * The fields of a message that a query reads.
 *
 * @param type what to decode: the table's type without the other fields, at any depth
 * @param paths where in {@code type} each column of the result lies
 */
record Selection(RowType type, int[][] paths) implements Serializable {
    static Selection all(RowType type) {
        return of(type, IntStream.range(0, type.getFieldCount()).mapToObj(i -> new int[] {i}).toList());
    }

    /** Selects the fields at paths of indexes into {@code whole}. */
    static Selection of(RowType whole, List<int[]> wanted) {
        RowType pruned = prune(whole, wanted);
        return new Selection(pruned, wanted.stream().map(path -> locate(path, whole, pruned)).toArray(int[][]::new));
    }

    private static RowType prune(RowType row, List<int[]> paths) {
        List<RowType.RowField> kept = new ArrayList<>();
        for (int i = 0; i < row.getFieldCount(); i++) {
            int field = i;
            List<int[]> below = paths.stream().filter(path -> path[0] == field)
                    .map(path -> Arrays.copyOfRange(path, 1, path.length)).toList();
            if (below.stream().anyMatch(path -> path.length == 0)) {
                kept.add(row.getFields().get(i));
            } else if (!below.isEmpty()) {
                kept.add(new RowType.RowField(row.getFieldNames().get(i), prune((RowType) row.getTypeAt(i), below)));
            }
        }
        return new RowType(kept);
    }

    private static int[] locate(int[] path, RowType whole, RowType pruned) {
        int[] found = new int[path.length];
        LogicalType from = whole;
        LogicalType to = pruned;
        for (int i = 0; i < path.length; i++) {
            found[i] = ((RowType) to).getFieldIndex(((RowType) from).getFieldNames().get(path[i]));
            from = ((RowType) from).getTypeAt(path[i]);
            to = ((RowType) to).getTypeAt(found[i]);
        }
        return found;
    }
}
