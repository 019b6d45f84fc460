app: main.o work.o
	$(CC) $(LDFLAGS) -pthread $^ -o $@

%.o: %.c
	$(CC) -O2 -MMD -MP $(CFLAGS) -c $< -o $@

-include *.d
