package io.github.wirecol;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Reads the examples in docs/. */
public final class Manual {
    /** The root of the checkout, from a module's directory. */
    public static final Path ROOT = Path.of("../../..").toAbsolutePath().normalize();

    private Manual() { }

    /** Returns the fenced blocks of one language in a page of the manual. */
    public static List<String> blocks(String page, String language) throws IOException {
        return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```").matcher(Files.readString(ROOT.resolve(page)))
                .results().map(block -> block.group(1)).toList();
    }
}
