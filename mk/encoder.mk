# Arrow to messages.

BENCHES += bench-encode

bench-encode: bench-data lib ## Measure protobuf encoding beside ptars
	$(PYTHON) tests/bench/encode_python.py
