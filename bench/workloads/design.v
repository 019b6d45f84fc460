// A pipeline that multiplies, accumulates and keeps a checksum.
module top(input clock, input reset, input [15:0] left, input [15:0] right, input [3:0] place,
           output reg [31:0] total, output reg [15:0] checksum, output [15:0] recalled);
  reg [31:0] product;
  reg [15:0] history [0:15];
  assign recalled = history[place];
  always @(posedge clock) begin
    product <= left * right;
    history[place ^ 4'd5] <= product[23:8];
    total <= reset ? 0 : total + (product >> place);
    checksum <= reset ? 16'hffff : {checksum[14:0], 1'b0} ^ (checksum[15] ^ total[0] ? 16'h1021 : 16'h0);
  end
endmodule
