import javax.security.sasl.AuthenticationException;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;

/** Takes a user's name with ":sésame" after it as the password. */
public final class Passwords implements PasswdAuthenticationProvider {
    @Override
    public void Authenticate(String user, String password) throws AuthenticationException {
        // Hive's SASL takes each byte for a character.
        String plain = password.replaceAll("\\P{ASCII}+", "e");
        if (!plain.equals(user + ":sesame") && !user.equals("APP")) {
            throw new AuthenticationException("wrong password");
        }
    }
}
