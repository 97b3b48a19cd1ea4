# Builds against the installed library. Set PKG_CONFIG_PATH if its prefix is unusual.

fit: fit.c
	$(CC) $(CFLAGS) -o $@ fit.c $$(pkg-config --cflags --libs libfd)

clean:
	rm -f fit

.PHONY: clean
