// A static site has its index here. In a page that evo.watch serves, the server is asked instead.
export default null;
