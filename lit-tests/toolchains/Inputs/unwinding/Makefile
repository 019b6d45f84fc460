APP = app
OBJECTS = main.o parse.o protect.o

$(APP): $(OBJECTS)
	$(CXX) $(LDFLAGS) $^ -o $@

objects: $(OBJECTS)

%.o: %.c
	$(CC) -O2 -MMD $(CFLAGS) -c $< -o $@

%.o: %.cpp
	$(CXX) -O2 -MMD $(CXXFLAGS) -c $< -o $@

-include *.d
